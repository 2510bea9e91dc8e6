import type { ReactNode } from 'react';
import { hasCode } from '../api/api.error';
import { useRead } from '../api/api.hooks';
import { RecentChangesCard } from '../audit/recent-changes.card';
import { formatTime } from '../format/time.format';
import { Missing } from '../shell/detail.frame';
import { StatementsCard } from '../statements/statements.card';
import { Columns, Loaded, PageHeader, StatusBadge } from '../ui';

/** A deleted tenant still has months to be billed for. */
export function DeletedTenant({ id }: { id: string }): ReactNode {
  const found = useRead('listTenants', { query: { tenantId: id, deleted: true } });
  if (hasCode(found.error, 'not_found')) return <Missing type="tenant" />;
  return (
    <Loaded query={found}>
      {({ items: [tenant] }) =>
        tenant ? (
          <>
            <PageHeader
              title={tenant.name}
              description={`Deleted on ${formatTime(tenant.deletedAt!, 'full')}. Its last month closes at the usual time.`}
              parent={{ label: 'Tenants', href: '/tenants/' }}
              badge={<StatusBadge status="deleted" />}
            />
            <Columns aside={<RecentChangesCard resourceId={id} />}>
              <StatementsCard tenant={tenant} />
            </Columns>
          </>
        ) : (
          <Missing type="tenant" />
        )
      }
    </Loaded>
  );
}
