import { effectiveLimits, type Limit, type Plan } from '@weir/contracts';
import { useRead } from '../api/api.hooks';
import type { Owner } from './owner';

/** An owner's plan, and its limits in force as far as they have been read. */
export function useOwnerLimits(owner: Owner | undefined): { plan?: Plan; limits: Limit[] } {
  const plan = useRead('getPlan', owner?.planId ? { id: owner.planId } : null).data;
  return {
    plan,
    limits: effectiveLimits(plan?.limits ?? [], owner?.limits ?? [], owner?.dormantLimits),
  };
}
