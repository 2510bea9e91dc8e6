import type { DecisionCode, PortalLimit, PortalRefusal } from '@weir/contracts';
import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList } from '../api/api.hooks';
import { describeRoundedAmount } from '../format/amount.format';
import { formatNumber } from '../format/number.format';
import { formatDuration, formatTime } from '../format/time.format';
import { Card, Empty, Loaded, ShowMore, Stacked, Table } from '../ui';
import { describeAllowance, describeLabels, titleOf } from './allowance.wording';
import { usePortal } from './portal.context';

const REASONS: Partial<Record<DecisionCode, string>> = {
  rate_limited: 'Calls came too fast',
  budget_exhausted: 'Not enough was left',
  cost_too_large: 'The call was larger than the limit',
  concurrency_limited: 'Too many calls at once',
  too_many_holds: 'Too many calls in progress',
  key_unknown: 'The secret no longer works',
  key_disabled: 'The key is disabled',
  key_revoked: 'The key is revoked',
  key_expired: 'The key has expired',
  tenant_suspended: 'The account was suspended',
  unpriced: 'This call has no price',
  scope_missing: 'The key is not allowed to do this',
};

/** A budget's size would mislead: credit and overage may have followed it. */
function describeLimit(limit: PortalLimit, cost: Record<string, number>): string {
  const { name, kind, meter, remaining, overflowTo } = limit;
  if (kind !== 'budget')
    return `${titleOf(name)}: ${describeAllowance({ ...limit, per: undefined })}`;
  const amount = (value: number): string => describeRoundedAmount(value, meter);
  const asked = Object.hasOwn(cost, meter) ? `The call needed ${amount(cost[meter]!)}. ` : '';
  const rest = overflowTo ? ', and nothing after it could pay the rest' : '';
  return `${asked}${titleOf(name)} had ${remaining ? amount(remaining) : 'nothing'} left${rest}`;
}

function Reason({
  call: { code, limit, labels, cost, retryAfterMs },
}: {
  call: PortalRefusal;
}): ReactNode {
  const details = [
    limit && describeLimit(limit, cost),
    describeLabels(labels),
    retryAfterMs && `Could be retried after ${formatDuration(retryAfterMs)}`,
  ];
  return (
    <Stacked below={details.filter(Boolean).join(' · ')}>
      {REASONS[code as DecisionCode] ?? 'The service could not take the call'}
    </Stacked>
  );
}

export function RefusedCallsCard(): ReactNode {
  const { tenantId, timeZone } = usePortal();
  const list = useList('listPortalRefusals', { query: { tenantId, pageSize: 5 } });
  return (
    <Card title="Why calls were refused" description="The latest ones.">
      <Loaded query={list}>
        {(rows) => (
          <Table
            label="Refused calls"
            rows={rows}
            columns={[
              { header: 'Reason', cell: (call) => <Reason call={call} /> },
              { header: 'Key', secondary: true, cell: ({ keyName }) => keyName ?? 'None' },
              {
                header: 'When',
                secondary: true,
                cell: ({ at }) => (
                  <span className="whitespace-nowrap">{formatTime(at, 'dayTime', timeZone)}</span>
                ),
              },
              { header: 'Calls', kind: 'number', cell: ({ count }) => formatNumber(count) },
            ]}
            empty={
              <Empty icon={CircleCheck} title="No refused calls">
                If a call is refused, the reason will appear here.
              </Empty>
            }
          />
        )}
      </Loaded>
      <ShowMore list={list} />
    </Card>
  );
}
