'use client';

import type { Tenant } from '@weir/contracts';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { RecentChangesCard } from '../audit/recent-changes.card';
import { BalancesCard } from '../balances/balances.card';
import { HoldsCard } from '../balances/holds.card';
import { describeAllowedScopes } from '../edits/allowed-scopes.dialog';
import { ViewFilters } from '../filters/view.filters';
import { useCarriedView, useView } from '../filters/view.hook';
import { hrefOf } from '../filters/url-state';
import { formatTime } from '../format/time.format';
import { KeysTable } from '../keys/keys.table';
import { PriceListLink } from '../prices/price-list.link';
import { PlanLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { DetailFrame } from '../shell/detail.frame';
import { ManagedNotice } from '../shell/managed.notice';
import { StatementsCard } from '../statements/statements.card';
import {
  ButtonLink,
  Card,
  Columns,
  CopyableId,
  Empty,
  Facts,
  PageHeader,
  StatusBadge,
} from '../ui';
import { toJsonText } from '../ui/json.field';
import { useAuditedEdits, usePlanEdits } from '../usage/edits.hook';
import { RefusalsCard } from '../usage/refusals.card';
import { TrafficCard } from '../usage/traffic.card';
import { DeletedTenant } from './deleted-tenant';
import { GrantsCard } from './grants.card';
import { NextPlanNotice, PendingCalendarNotice } from './pending.notices';
import { PortalLinksCard } from './portal-links.card';
import { TenantActions } from './tenant.actions';
import { OUTAGE_LABELS } from './tenant.dialog';

function DetailsCard({ tenant }: { tenant: Tenant }): ReactNode {
  const metadata = toJsonText(tenant.metadata);
  return (
    <Card title="Details">
      <Facts
        facts={{
          Id: <CopyableId id={tenant.id} />,
          'External id': tenant.externalId,
          Plan: <PlanLink of={tenant} />,
          'Price list': tenant.priceListId && <PriceListLink id={tenant.priceListId} />,
          'Time zone': tenant.timeZone,
          'Billing day': tenant.billingDay,
          'Both apply from': tenant.calendarFrom && formatTime(tenant.calendarFrom, 'dateTime'),
          'Allowed scopes': describeAllowedScopes(tenant.allowedScopes),
          'Call log': tenant.callLogDays && `Kept for ${tenant.callLogDays} days`,
          'In an outage': OUTAGE_LABELS[tenant.onOutage],
          Created: formatTime(tenant.createdAt, 'date'),
          Metadata: metadata && <pre className="text-xs whitespace-pre-wrap">{metadata}</pre>,
        }}
      />
    </Card>
  );
}

function KeysCard({ tenantId }: { tenantId: string }): ReactNode {
  const { times, labels } = useCarriedView();
  const list = useList('listKeys', { query: { tenantId, pageSize: 10 } });
  return (
    <Card
      title="Keys"
      actions={
        <ButtonLink
          variant="quiet"
          href={hrefOf('/reports/', { tenantId, ...times, ...labels, groupBy: 'key' })}
        >
          Usage by key
        </ButtonLink>
      }
    >
      <KeysTable
        list={list}
        showsTenant={false}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Issue a key, or import the ones that this tenant already holds.
          </Empty>
        }
      />
    </Card>
  );
}

function TenantDetail({ tenant }: { tenant: Tenant }): ReactNode {
  const { id } = tenant;
  const { isPlatformAdmin } = useOperator();
  const view = useView({ usualRange: '1h', of: { tenantId: id } });
  const edits = [...useAuditedEdits(id, view.range), ...usePlanEdits(tenant.planId)];
  return (
    <>
      <PageHeader
        title={tenant.name}
        parent={{ label: 'Tenants', href: '/tenants/' }}
        badge={<StatusBadge status={tenant.status} />}
      >
        <TenantActions tenant={tenant} />
      </PageHeader>
      <ManagedNotice by={tenant.managedBy} />
      <NextPlanNotice kind="tenant" owner={tenant} />
      <PendingCalendarNotice tenant={tenant} />
      <Columns
        aside={
          <>
            <DetailsCard tenant={tenant} />
            <HoldsCard kind="tenant" id={id} />
            <RecentChangesCard resourceId={id} />
          </>
        }
      >
        <BalancesCard kind="tenant" id={id} owners={{ tenant }} />
        <GrantsCard kind="tenant" id={id} />
        <TrafficCard
          title="Traffic"
          actions={<ViewFilters view={view} />}
          view={view}
          edits={edits}
        />
        <RefusalsCard view={view} />
        <KeysCard tenantId={id} />
        <StatementsCard tenant={tenant} />
        {isPlatformAdmin && <PortalLinksCard tenant={tenant} />}
      </Columns>
    </>
  );
}

export function TenantPage(): ReactNode {
  return (
    <DetailFrame type="tenant" ifMissing={(id) => <DeletedTenant id={id} />}>
      {(tenant) => <TenantDetail tenant={tenant} />}
    </DetailFrame>
  );
}
