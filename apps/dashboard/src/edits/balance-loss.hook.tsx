import {
  effectiveLimits,
  type Key,
  type Limit,
  type LimitBalance,
  type NextPlanRequest,
  linksReplacedIn,
  type OwnerKind,
  type Tenant,
} from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { LIVE_MS, useRead } from '../api/api.hooks';
import { OWNER_ROUTES } from '../balances/owner';
import { DroppedBalances } from '../limits/dropped-balances.notice';
import { droppedLimits } from '../limits/limit.changes';
import { Checkbox, useNow } from '../ui';

interface BalanceLoss {
  /** The plans or the balances are still being read. */
  waiting: boolean;
  /** For the form: what goes out of force, and a box to tick if credit or debt does. Null if nothing does. */
  warning: ReactNode;
  /** That box is ticked. */
  isAgreed: boolean;
}

/** Whether a balance's period is still running when the next plan, if any, takes over. */
function outlasts(
  balance: LimitBalance,
  next: NextPlanRequest | undefined,
  nowMs: number,
): boolean {
  if (!next || balance.resetMs === null) return true;
  return next.at ? nowMs + balance.resetMs > Date.parse(next.at) : balance.period === 'year';
}

/** A budget whose balance is not known may have some. */
function hasCreditOrDebt(limit: Limit, balances: LimitBalance[]): boolean {
  if (limit.kind !== 'budget') return false;
  const balance = balances.find(({ name, per }) => name === limit.name && !per);
  if (limit.period !== 'lifetime') return (balance?.granted ?? 0) > 0;
  return !balance || Boolean(balance.remaining) || balance.debt > 0;
}

/** The limits that a key or tenant loses by having the plan and limits of `after`, now or from `next`. */
export function useBalanceLoss(
  kind: OwnerKind,
  owner: Key | Tenant,
  after: Pick<Tenant, 'planId' | 'limits'>,
  next?: NextPlanRequest,
): BalanceLoss {
  const oldPlan = useRead('getPlan', owner.planId ? { id: owner.planId } : null);
  const newPlan = useRead('getPlan', after.planId ? { id: after.planId } : null);
  const waiting = oldPlan.isLoading || newPlan.isLoading;
  const oldLimits = oldPlan.data?.limits ?? [];
  const links = [...(owner.dormantLimits ?? []), ...linksReplacedIn(oldLimits, owner.limits)];
  const dropped = waiting
    ? []
    : droppedLimits(
        effectiveLimits(oldLimits, owner.limits, links),
        effectiveLimits(newPlan.data?.limits ?? [], after.limits, links),
      );
  const input = dropped.length > 0 ? { id: owner.id } : null;
  const reading = useRead(OWNER_ROUTES[kind].balance, input, { refreshMs: LIVE_MS });
  const now = useNow();
  const balances = (reading.data?.limits ?? []).filter(
    (balance) => balance.owner === kind && outlasts(balance, next, now),
  );

  const budgets = dropped
    .filter((limit) => hasCreditOrDebt(limit, balances))
    .map(({ name }) => name)
    .join(', ');
  const [agreedTo, setAgreedTo] = useState('');
  if (dropped.length === 0) return { waiting, warning: null, isAgreed: false };
  if (reading.isLoading) return { waiting: true, warning: null, isAgreed: false };

  const warning = (
    <>
      <DroppedBalances limits={dropped} balances={balances} isScheduled={next !== undefined} />
      {budgets && (
        <Checkbox
          label={`Put the balance of ${budgets} out of use`}
          required
          value={agreedTo === budgets}
          onChange={(agreed) => setAgreedTo(agreed ? budgets : '')}
        />
      )}
    </>
  );
  return { waiting, warning, isAgreed: budgets !== '' && agreedTo === budgets };
}
