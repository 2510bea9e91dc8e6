import type { Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useList } from '../api/api.hooks';
import { formatTime } from '../format/time.format';
import { Button, Card, FormDialog, PagedTable, useDialogs } from '../ui';

/** Without a `linkId`, it ends them all. */
function WithdrawDialog({ tenant, linkId }: { tenant: Tenant; linkId?: string }): ReactNode {
  return (
    <FormDialog
      title={`Withdraw ${linkId ? 'this link' : 'every link'} to the portal of ${tenant.name}?`}
      description="Whoever has it open is signed out at once. Keys that they made keep working."
      submitLabel="Withdraw"
      destructive
      done="Withdrawn"
      run={() =>
        linkId
          ? call('withdrawPortalLink', { id: linkId })
          : call('withdrawPortalLinks', { id: tenant.id })
      }
    />
  );
}

/** Who can get into the tenant's portal now. It is left out while nobody can. */
export function PortalLinksCard({ tenant }: { tenant: Tenant }): ReactNode {
  const { open } = useDialogs();
  const list = useList('listPortalLinks', { id: tenant.id, query: { pageSize: 10 } });
  if (list.isPlaceholderData || (!list.data?.length && !list.error)) return null;

  const withdraw = (label: string, linkId?: string): ReactNode => (
    <Button
      variant="quiet"
      onClick={() => open(<WithdrawDialog tenant={tenant} linkId={linkId} />)}
    >
      {label}
    </Button>
  );
  return (
    <Card title="Portal links" actions={withdraw('Withdraw all')}>
      <PagedTable
        label="Portal links"
        list={list}
        columns={[
          { header: 'State', cell: ({ opened }) => (opened ? 'Signed in' : 'Not opened yet') },
          {
            header: 'Keys',
            secondary: true,
            cell: ({ makesKeys }) => (makesKeys ? 'Can create and revoke keys' : 'Reads only'),
          },
          { header: 'Ends', cell: ({ expiresAt }) => formatTime(expiresAt, 'dayTime') },
          { header: 'Actions', kind: 'actions', cell: ({ id }) => withdraw('Withdraw', id) },
        ]}
      />
    </Card>
  );
}
