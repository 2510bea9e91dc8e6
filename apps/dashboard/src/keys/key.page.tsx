'use client';

import type { Key } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { RecentChangesCard } from '../audit/recent-changes.card';
import { BalancesCard } from '../balances/balances.card';
import { HoldsCard } from '../balances/holds.card';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { LabelChips } from '../format/label.chips';
import { formatTime } from '../format/time.format';
import { PlanLink, TenantLink } from '../search/resource.link';
import { DetailFrame } from '../shell/detail.frame';
import { ManagedNotice } from '../shell/managed.notice';
import { GrantsCard } from '../tenants/grants.card';
import { NextPlanNotice } from '../tenants/pending.notices';
import { Card, Columns, CopyableId, Facts, Notice, PageHeader } from '../ui';
import { toJsonText } from '../ui/json.field';
import { useAuditedEdits, usePlanEdits } from '../usage/edits.hook';
import { RefusalsCard } from '../usage/refusals.card';
import { TrafficCard } from '../usage/traffic.card';
import { KeyActions } from './key.actions';
import { KeyStatus, useKeyStatus } from './keys.table';

function DetailsCard({ apiKey: key }: { apiKey: Key }): ReactNode {
  const active = useKeyStatus(key) === 'active';
  const metadata = toJsonText(key.metadata);
  const graceEnds = key.earlierSecretsExpireAt ?? [];
  return (
    <Card title="Details">
      <Facts
        facts={{
          Id: <CopyableId id={key.id} />,
          Secret: <code className="text-xs">{key.hint}</code>,
          [graceEnds.length > 1 ? 'Old secrets' : 'Old secret']:
            graceEnds.length > 0 &&
            graceEnds.map((end, index) => (
              <p key={index}>
                {active ? 'Works' : 'Refused like the key. In its grace'} until{' '}
                {formatTime(end, 'dayTime')}
              </p>
            )),
          Tenant: <TenantLink of={key} />,
          Plan: <PlanLink of={key} />,
          Labels: key.labels && <LabelChips labels={key.labels} />,
          Scopes: key.scopes.join(', '),
          Expires: key.expiresAt ? formatTime(key.expiresAt, 'full') : 'Never',
          Created: formatTime(key.createdAt, 'date'),
          Metadata: metadata && <pre className="text-xs whitespace-pre-wrap">{metadata}</pre>,
        }}
      />
    </Card>
  );
}

function KeyDetail({ apiKey: key }: { apiKey: Key }): ReactNode {
  const { id } = key;
  const tenant = useRead('getTenant', { id: key.tenantId }).data;
  const view = useView({ usualRange: '1h', of: { keyId: id } });
  const edits = [
    ...useAuditedEdits(id, view.range),
    ...useAuditedEdits(key.tenantId, view.range),
    ...usePlanEdits(key.planId),
    ...usePlanEdits(tenant?.planId === key.planId ? null : tenant?.planId),
  ];
  return (
    <>
      <PageHeader
        title={key.name}
        parent={{ label: 'Keys', href: '/keys/' }}
        badge={<KeyStatus apiKey={key} />}
        description={
          <>
            A key of <TenantLink of={key} />
          </>
        }
      >
        <KeyActions apiKey={key} />
      </PageHeader>
      {tenant?.status === 'suspended' && (
        <Notice tone="warn">
          {tenant.name} is suspended, so every call with this key is refused.
        </Notice>
      )}
      <ManagedNotice by={key.managedBy} />
      <NextPlanNotice kind="key" owner={key} />
      <Columns
        aside={
          <>
            <DetailsCard apiKey={key} />
            <HoldsCard kind="key" id={id} />
            <RecentChangesCard resourceId={id} />
          </>
        }
      >
        <BalancesCard kind="key" id={id} owners={{ key, tenant }} />
        <GrantsCard kind="key" id={id} />
        <TrafficCard
          title="Traffic"
          actions={<ViewFilters view={view} />}
          view={view}
          edits={edits}
        />
        <RefusalsCard view={view} />
      </Columns>
    </>
  );
}

export function KeyPage(): ReactNode {
  return <DetailFrame type="key">{(key) => <KeyDetail apiKey={key} />}</DetailFrame>;
}
