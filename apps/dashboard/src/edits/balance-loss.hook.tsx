import {
  effectiveLimits,
  type Key,
  linksReplacedIn,
  type OwnerKind,
  type Tenant,
} from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { useRead } from '../api/api.hooks';
import { OWNER_ROUTES } from '../balances/owner';
import { DroppedBalances } from '../limits/dropped-balances.notice';
import { droppedLimits } from '../limits/limit.changes';
import { Checkbox } from '../ui';

interface BalanceLoss {
  /** The plans are still being read. */
  waiting: boolean;
  /** For the form: what is dropped, and a box to tick if a budget is. Null if nothing is. */
  warning: ReactNode;
  /** That box is ticked. */
  isAgreed: boolean;
}

/** The balances that a key or tenant loses by having the plan and limits of `after`. */
export function useBalanceLoss(
  kind: OwnerKind,
  owner: Key | Tenant,
  after: Pick<Tenant, 'planId' | 'limits'>,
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
  const balance = useRead(OWNER_ROUTES[kind].balance, dropped.length > 0 ? { id: owner.id } : null);

  const budgets = dropped
    .filter((limit) => limit.kind === 'budget')
    .map(({ name }) => name)
    .join(', ');
  const [agreedTo, setAgreedTo] = useState('');
  if (dropped.length === 0) return { waiting, warning: null, isAgreed: false };

  const warning = (
    <>
      <DroppedBalances
        limits={dropped}
        balances={balance.data?.limits.filter((limit) => limit.owner === kind)}
      />
      {budgets && (
        <Checkbox
          label={`Drop the balance of ${budgets}`}
          required
          value={agreedTo === budgets}
          onChange={(agreed) => setAgreedTo(agreed ? budgets : '')}
        />
      )}
    </>
  );
  return { waiting, warning, isAgreed: budgets !== '' && agreedTo === budgets };
}
