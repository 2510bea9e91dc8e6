import type { RefusedCall } from '@weir/contracts';
import type { ReactNode } from 'react';
import { OwnerLink } from '../balances/owner.link';
import { labelParameters } from '../filters/label.filter';
import { useUrlState } from '../filters/url-state';
import {
  describeAmount,
  describeCost,
  figuresMeterOf,
  formatAmount,
} from '../format/amount.format';
import { LabelChips } from '../format/label.chips';
import { formatNumber } from '../format/number.format';
import { formatDuration, formatTime } from '../format/time.format';
import { PlanLink } from '../search/resource.link';
import { Badge, type Column, Muted, Stacked } from '../ui';
import { CodeLabel } from '../usage/outcomes';

function Caller({ call }: { call: RefusedCall }): ReactNode {
  const [, update] = useUrlState();
  const { keyId, keyName, tenantId, tenantName, labels, limit } = call;
  const link = (kind: 'key' | 'tenant', id: string, name: string | null): ReactNode => (
    <OwnerLink kind={kind} id={id} labels={limit?.per && labels}>
      {name ?? id}
    </OwnerLink>
  );
  const keyless = call.code === 'key_unknown' ? 'Unknown key' : 'No key';
  return (
    <div className="space-y-1">
      <Stacked below={tenantId && link('tenant', tenantId, tenantName)}>
        {keyId ? link('key', keyId, keyName) : <Muted>{keyless}</Muted>}
      </Stacked>
      <LabelChips
        labels={labels}
        onChoose={(name, value) => update(labelParameters({ [name]: value }))}
      />
    </div>
  );
}

function Reason({ call }: { call: RefusedCall }): ReactNode {
  const { code, shadow, degraded, retryAfterMs, limit } = call;
  let advice = retryAfterMs ? `Could retry in ${formatDuration(retryAfterMs)}` : '';
  if (limit && retryAfterMs === null) advice = 'Waiting could not help';
  if (code === 'key_unknown') advice = 'No key has the secret or id that was sent';
  return (
    <Stacked below={!shadow && advice}>
      <CodeLabel code={code} /> {shadow && <Badge>Shadow: allowed</Badge>}{' '}
      {degraded && <Badge tone="warn">Redis away</Badge>}
    </Stacked>
  );
}

function LimitAsItStood({ call }: { call: RefusedCall }): ReactNode {
  const { limit, planId, planVersion } = call;
  if (!limit) return <Muted>None</Muted>;
  const { name, owner, remaining, quota, used, held, debt, overflowTo } = limit;
  const meter = figuresMeterOf(limit);
  const figures = [
    quota !== null && `${formatAmount(remaining!, meter)} left of ${describeAmount(quota, meter)}`,
    used && `${formatAmount(used, meter)} used`,
    held && `${formatAmount(held, meter)} held`,
    debt && `${formatAmount(debt, meter)} in debt`,
    overflowTo && `too little after it in ${overflowTo}`,
  ];
  return (
    <Stacked below={figures.filter(Boolean).join(' · ')}>
      {name}{' '}
      <span className="text-xs font-normal text-muted">
        of the {owner}
        {planId && (
          <>
            , on <PlanLink of={call} /> version&nbsp;{planVersion}
          </>
        )}
      </span>
    </Stacked>
  );
}

export const refusalColumnsIn = (timeZone: string): Column<RefusedCall>[] => [
  {
    header: 'Time',
    cell: ({ at }) => (
      <time dateTime={at} className="block whitespace-nowrap tabular-nums">
        {formatTime(at, 'second', timeZone)}
        <span className="block text-xs text-muted">{formatTime(at, 'day', timeZone)}</span>
      </time>
    ),
  },
  { header: 'Caller', cell: (call) => <Caller call={call} /> },
  { header: 'Reason', secondary: true, cell: (call) => <Reason call={call} /> },
  { header: 'Limit', secondary: true, cell: (call) => <LimitAsItStood call={call} /> },
  { header: 'Cost of each', secondary: true, cell: ({ cost }) => describeCost(cost) },
  { header: 'Calls', kind: 'number', cell: ({ count }) => formatNumber(count) },
];
