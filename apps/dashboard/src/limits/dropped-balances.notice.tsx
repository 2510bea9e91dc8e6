import type { Limit, LimitBalance } from '@weir/contracts';
import type { ReactNode } from 'react';
import { describeAmount } from '../format/amount.format';
import { Notice } from '../ui';

function describeLoss(limit: Limit, balance: LimitBalance | undefined): string {
  if (limit.kind === 'bucket') return 'what was drawn from it is forgotten';
  if (limit.kind === 'concurrency') return 'calls that are open now no longer count';
  const amount = (value: number = 0): string => describeAmount(value, limit.meter);
  if (limit.period === 'lifetime') {
    if (!balance) return 'prepaid credit can no longer be spent, and debt is forgotten';
    return balance.debt > 0
      ? `a debt of ${amount(balance.debt)} is forgotten`
      : `${amount(balance.remaining ?? 0)} of prepaid credit can no longer be spent`;
  }
  if (!balance)
    return `this ${limit.period}'s use is forgotten, and top-ups can no longer be spent`;
  const topUps = balance.granted
    ? `, and ${amount(balance.granted)} topped up can no longer be spent`
    : '';
  return `${amount(balance.used)} used this ${limit.period} is forgotten${topUps}`;
}

interface DroppedBalancesProps {
  limits: Limit[];
  /** The figures, where the limits are one owner's. */
  balances?: LimitBalance[];
  /** Such as "3 keys and 1 tenant", where they are a plan's. */
  owners?: string;
}

/** What is at stake in an edit that leaves the balances of `limits` behind. */
export function DroppedBalances({ limits, balances, owners }: DroppedBalancesProps): ReactNode {
  if (limits.length === 0) return null;
  return (
    <Notice tone="warn">
      <p role="status" className="font-medium">
        Saving drops{' '}
        {owners ? `balances of ${owners}` : limits.length > 1 ? 'balances' : 'a balance'}.
      </p>
      <ul className="my-1">
        {limits.map((limit) => (
          <li key={limit.name}>
            <span className="font-semibold">{limit.name}:</span>{' '}
            {describeLoss(
              limit,
              balances?.find(({ name, per }) => name === limit.name && !per),
            )}
            .
          </li>
        ))}
      </ul>
      A balance carries over only to a limit of the same name, kind, meter and period, for the same
      labels. Granted credit is kept as dormant until such a limit is back.
    </Notice>
  );
}
