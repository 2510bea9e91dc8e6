import type { Key } from '@weir/contracts';
import { Ban, CalendarClock, Pause, Pencil, Play, RefreshCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useOperator } from '../session/operator.context';
import { NextPlanDialog } from '../tenants/next-plan.dialog';
import { Button, FormDialog, Menu, useDialogs } from '../ui';
import { EditKeyDialog } from './key.dialog';
import { RotateDialog } from './rotate.dialog';

interface KeyProps {
  apiKey: Key;
}

function SwitchDialog({ apiKey: { id, name, tenantName, status } }: KeyProps): ReactNode {
  const disabling = status === 'active';
  const verb = disabling ? 'Disable' : 'Enable';
  return (
    <FormDialog
      title={`${verb} ${name}?`}
      description={`Calls by ${tenantName} with this key are ${disabling ? 'refused until you enable it' : 'accepted again at once'}.`}
      submitLabel={`${verb} key`}
      destructive={disabling}
      done={`Key ${verb.toLowerCase()}d`}
      run={() => call('updateKey', { id, body: { status: disabling ? 'disabled' : 'active' } })}
    />
  );
}

function RevokeDialog({ apiKey: { id, name, tenantName, hint } }: KeyProps): ReactNode {
  return (
    <FormDialog
      title={`Revoke ${name}?`}
      description={`Calls by ${tenantName} with ${hint} are refused from now on. This cannot be undone: to pause a key, disable it.`}
      submitLabel="Revoke key"
      destructive
      done="Key revoked"
      run={() => call('revokeKey', { id })}
    />
  );
}

function DeleteDialog({ apiKey: { id, name, tenantName, hint } }: KeyProps): ReactNode {
  return (
    <FormDialog
      title={`Delete ${name}?`}
      description={`Weir refuses ${hint} of ${tenantName} as unknown from now on. Its usage stays in reports.`}
      submitLabel="Delete key"
      destructive
      done="Key deleted"
      run={() => call('deleteKey', { id })}
      goTo={() => '/keys/'}
    />
  );
}

export function KeyActions({ apiKey: key }: KeyProps): ReactNode {
  const { open } = useDialogs();
  if (!useOperator().isAdmin) return null;
  const live = key.status !== 'revoked';
  const active = key.status === 'active';
  return (
    <>
      {live && (
        <Button icon={Pencil} onClick={() => open(<EditKeyDialog apiKey={key} />)}>
          Edit
        </Button>
      )}
      {live && (
        <Button icon={RefreshCw} onClick={() => open(<RotateDialog apiKey={key} />)}>
          Rotate
        </Button>
      )}
      <Menu
        label="More actions"
        variant="plain"
        items={[
          live && {
            label: 'Schedule a plan',
            icon: CalendarClock,
            onSelect: () => open(<NextPlanDialog kind="key" owner={key} />),
          },
          live && {
            label: active ? 'Disable' : 'Enable',
            icon: active ? Pause : Play,
            onSelect: () => open(<SwitchDialog apiKey={key} />),
          },
          live && {
            label: 'Revoke',
            icon: Ban,
            destructive: true,
            onSelect: () => open(<RevokeDialog apiKey={key} />),
          },
          {
            label: 'Delete',
            icon: Trash2,
            destructive: true,
            onSelect: () => open(<DeleteDialog apiKey={key} />),
          },
        ]}
      />
    </>
  );
}
