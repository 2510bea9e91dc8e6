import type { Tenant } from '@weir/contracts';
import {
  AppWindow,
  CalendarClock,
  Eraser,
  Pause,
  Pencil,
  Play,
  Plus,
  ListChecks,
  ShieldCheck,
  Tags,
  Trash2,
  Upload,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { call } from '../api/api.client';
import { AllowedScopesDialog } from '../edits/allowed-scopes.dialog';
import { CallLogDialog } from '../edits/call-log.dialog';
import { ImportDialog } from '../keys/import.dialog';
import { KeyDialog } from '../keys/key.dialog';
import { ChoosePriceListDialog } from '../prices/price-list.dialogs';
import { useOperator } from '../session/operator.context';
import { Button, Checkbox, FormDialog, Menu, useDialogs } from '../ui';
import { EraseDialog } from './erase.dialog';
import { NextPlanDialog } from './next-plan.dialog';
import { PortalDialog } from './portal.dialog';
import { TenantDialog } from './tenant.dialog';

function SuspensionDialog({ tenant: { id, name, status } }: { tenant: Tenant }): ReactNode {
  const suspending = status === 'active';
  const verb = suspending ? 'Suspend' : 'Resume';
  return (
    <FormDialog
      title={`${verb} ${name}?`}
      description={
        suspending
          ? 'Calls with any of its keys are refused until you resume it.'
          : 'Its keys work again at once.'
      }
      submitLabel={`${verb} tenant`}
      destructive={suspending}
      done={suspending ? 'Tenant suspended' : 'Tenant resumed'}
      run={() =>
        call('updateTenant', { id, body: { status: suspending ? 'suspended' : 'active' } })
      }
    />
  );
}

function DeleteDialog({ tenant: { id, name } }: { tenant: Tenant }): ReactNode {
  const [revoking, setRevoking] = useState(false);
  return (
    <FormDialog
      title={`Delete ${name}?`}
      description="Its private plans, access tokens, operators and webhooks go with it, for good. Its keys must be revoked first. Its usage and statements stay."
      submitLabel="Delete tenant"
      destructive
      done="Tenant deleted"
      run={() => call('deleteTenant', { id, query: { revokeKeys: revoking } })}
      goTo={() => '/tenants/'}
    >
      <Checkbox
        label="Revoke all its keys"
        hint="Calls with them are refused from now on."
        value={revoking}
        onChange={setRevoking}
      />
    </FormDialog>
  );
}

export function TenantActions({ tenant }: { tenant: Tenant }): ReactNode {
  const { isAdmin, isPlatformAdmin } = useOperator();
  const { open } = useDialogs();
  if (!isAdmin) return null;
  const active = tenant.status === 'active';
  return (
    <>
      <Button
        variant="primary"
        icon={Plus}
        onClick={() => open(<KeyDialog tenantId={tenant.id} />)}
      >
        New key
      </Button>
      {isPlatformAdmin && (
        <Button icon={Pencil} onClick={() => open(<TenantDialog tenant={tenant} />)}>
          Edit
        </Button>
      )}
      {isPlatformAdmin && (
        <Button icon={AppWindow} onClick={() => open(<PortalDialog tenant={tenant} />)}>
          Portal
        </Button>
      )}
      <Menu
        label="More actions"
        variant="plain"
        items={[
          {
            label: 'Import keys',
            icon: Upload,
            onSelect: () => open(<ImportDialog tenantId={tenant.id} />),
          },
          isPlatformAdmin && {
            label: 'Schedule a plan',
            icon: CalendarClock,
            onSelect: () => open(<NextPlanDialog kind="tenant" owner={tenant} />),
          },
          isPlatformAdmin && {
            label: 'Allowed scopes',
            icon: ShieldCheck,
            onSelect: () => open(<AllowedScopesDialog kind="tenant" of={tenant} />),
          },
          isPlatformAdmin && {
            label: 'Price list',
            icon: Tags,
            onSelect: () => open(<ChoosePriceListDialog kind="tenant" of={tenant} />),
          },
          isPlatformAdmin && {
            label: 'Call log',
            icon: ListChecks,
            onSelect: () => open(<CallLogDialog kind="tenant" of={tenant} />),
          },
          isPlatformAdmin && {
            label: active ? 'Suspend' : 'Resume',
            icon: active ? Pause : Play,
            onSelect: () => open(<SuspensionDialog tenant={tenant} />),
          },
          isPlatformAdmin && {
            label: 'Erase an end user',
            icon: Eraser,
            destructive: true,
            onSelect: () => open(<EraseDialog tenant={tenant} />),
          },
          isPlatformAdmin && {
            label: 'Delete',
            icon: Trash2,
            destructive: true,
            onSelect: () => open(<DeleteDialog tenant={tenant} />),
          },
        ]}
      />
    </>
  );
}
