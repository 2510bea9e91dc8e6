import type { PortalKey } from '@weir/contracts';
import { Ban, KeyRound, Plus, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { formatTime } from '../format/time.format';
import {
  Button,
  Card,
  Empty,
  Menu,
  PagedTable,
  Stacked,
  StatusBadge,
  useDialogs,
  useNow,
} from '../ui';
import { NewKeyDialog, RevokeDialog, RotateDialog } from './key.dialogs';
import { usePortal } from './portal.context';

function Status({
  apiKey: { status, expiresAt, earlierSecretsExpireAt },
}: {
  apiKey: PortalKey;
}): ReactNode {
  const { timeZone } = usePortal();
  const now = useNow();
  const shown =
    status === 'active' && expiresAt && Date.parse(expiresAt) <= now ? 'expired' : status;
  const graceEnd = earlierSecretsExpireAt?.at(-1);
  const notes = shown === 'active' && (
    <>
      {expiresAt && <p>Expires {formatTime(expiresAt, 'dateTime', timeZone)}</p>}
      {graceEnd && <p>Old secret works until {formatTime(graceEnd, 'dayTime', timeZone)}</p>}
    </>
  );
  return (
    <Stacked below={notes}>
      <StatusBadge status={shown} />
    </Stacked>
  );
}

export function KeysCard(): ReactNode {
  const { tenantId, timeZone, status, keys } = usePortal();
  const { open } = useDialogs();
  const list = useList('listPortalKeys', { query: { tenantId, pageSize: 10 } });
  const isActive = status === 'active';
  const mayCreate = keys && keys.max > 0 && isActive;
  const isFull = keys && keys.count >= keys.max;

  const actionsOf = (key: PortalKey): ReactNode =>
    key.status !== 'revoked' && (
      <Menu
        label={`Actions for ${key.name}`}
        items={[
          isActive &&
            key.changeable && {
              label: 'Replace secret',
              icon: RefreshCw,
              onSelect: () => open(<RotateDialog tenantId={tenantId} apiKey={key} />),
            },
          {
            label: 'Revoke',
            icon: Ban,
            destructive: true,
            onSelect: () =>
              open(
                <RevokeDialog
                  tenantId={tenantId}
                  apiKey={key}
                  mayRotate={isActive && key.changeable}
                />,
              ),
          },
        ]}
      />
    );

  return (
    <Card
      title="Keys"
      description={
        !keys
          ? 'This page cannot change keys. If one has leaked, ask support to revoke it.'
          : mayCreate &&
            `${keys.count} of ${keys.max} created here.${isFull ? ' A revoked key counts until the allowance that it used renews.' : ''}`
      }
      actions={
        mayCreate && (
          <Button
            variant="primary"
            icon={Plus}
            disabled={isFull}
            onClick={() => open(<NewKeyDialog tenantId={tenantId} />)}
          >
            New key
          </Button>
        )
      }
    >
      <PagedTable
        label="Keys"
        list={list}
        columns={[
          {
            header: 'Name',
            cell: ({ name, hint }) => <Stacked below={<code>{hint}</code>}>{name}</Stacked>,
          },
          { header: 'Status', cell: (key) => <Status apiKey={key} /> },
          {
            header: 'Created',
            secondary: true,
            cell: ({ createdAt }) => formatTime(createdAt, 'date', timeZone),
          },
          !!keys && { header: 'Actions', kind: 'actions', cell: actionsOf },
        ]}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            {mayCreate
              ? 'Create one to start making calls.'
              : 'Keys issued to you will appear here.'}
          </Empty>
        }
      />
    </Card>
  );
}
