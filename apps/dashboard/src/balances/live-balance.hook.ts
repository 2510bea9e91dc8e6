import type { UseQueryResult } from '@tanstack/react-query';
import type { Balance, Labels, LimitBalance, OwnerKind } from '@weir/contracts';
import { LIVE_MS, useRead } from '../api/api.hooks';
import { labelParameters } from '../filters/label.filter';
import { chainsOf } from '../limits/chains';
import { OWNER_ROUTES } from './owner';

/** Whose balances are read, and as a call with which labels meets them. */
export interface BalanceSource {
  kind: OwnerKind;
  id: string;
  labels: Labels;
}

/** All that show one source share one reading of it. */
export function useBalances({ kind, id, labels }: BalanceSource): UseQueryResult<Balance> {
  const input = { id, query: labelParameters(labels) as object };
  return useRead(OWNER_ROUTES[kind].balance, input, { refreshMs: LIVE_MS });
}

export interface LiveBalance {
  balance: LimitBalance;
  /** The budgets that it overflows to. */
  later: LimitBalance[];
  /** Why the figures are not the present ones, if they are not. */
  trouble?: string;
}

/** A balance as it is now, for a dialog that was opened when it was `opened`. */
export function useLiveBalance(source: BalanceSource, opened: LimitBalance): LiveBalance {
  const { data, error } = useBalances(source);
  const isSame = ({ name, meter, period }: LimitBalance): boolean =>
    name === opened.name && meter === opened.meter && period === opened.period;
  const own = data?.limits.filter(({ owner }) => owner === opened.owner) ?? [];
  const chain = chainsOf(own).find((links) => links.some(isSame));
  if (!chain) return { balance: opened, later: [], trouble: 'This limit is no longer in force.' };
  const [balance, ...later] = chain.slice(chain.findIndex(isSame));
  const trouble = error ? 'The balance cannot be read now, so it may have changed.' : undefined;
  return { balance: balance!, later, trouble };
}
