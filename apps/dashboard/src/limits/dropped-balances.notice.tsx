import type { Limit, LimitBalance } from '@weir/contracts';
import type { ReactNode } from 'react';
import { describeAmount } from '../format/amount.format';
import { Notice } from '../ui';

function describeLoss(limit: Limit, balance: LimitBalance | undefined): string {
  if (limit.kind !== 'budget') return 'no longer limits calls';
  const amount = (value: number): string => describeAmount(value, limit.meter);
  if (limit.period !== 'lifetime' || limit.amount === null) {
    const { granted = 0 } = balance ?? {};
    const topUps = granted > 0 ? `, and the ${amount(granted)} topped up cannot be spent` : '';
    return `no longer pays for calls${topUps}. Reports keep what it paid`;
  }
  if (!balance) return 'prepaid credit can no longer be spent, and debt is no longer paid off';
  if (balance.debt > 0) return `a debt of ${amount(balance.debt)} is no longer paid off`;
  return balance.remaining
    ? `${amount(balance.remaining)} of prepaid credit can no longer be spent`
    : 'has nothing left, and takes no more credit';
}

interface DroppedBalancesProps {
  limits: Limit[];
  /** The figures, where the limits are one owner's. */
  balances?: LimitBalance[];
  /** Such as "3 keys and 1 tenant", where they are a plan's. */
  owners?: string;
  /** They stay in force until a next plan takes over. */
  isScheduled?: boolean;
}

/** What is at stake in an edit that leaves the balances of `limits` behind. */
export function DroppedBalances({
  limits,
  balances,
  owners,
  isScheduled,
}: DroppedBalancesProps): ReactNode {
  if (limits.length === 0) return null;
  return (
    <Notice tone="warn">
      <p role="status" className="font-medium">
        {isScheduled ? 'When the plan takes over, ' : 'On saving, '}
        {limits.length > 1 ? 'these limits go' : 'this limit goes'} out of force
        {owners && ` for ${owners}`}.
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
