import type { Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { formatTime } from '../format/time.format';
import { PlanLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { Button, Notice, useDialogs } from '../ui';
import { NextPlanDialog, type OwnerProps } from './next-plan.dialog';

export function NextPlanNotice({ kind, owner }: OwnerProps): ReactNode {
  const { isAdmin, isPlatformAdmin } = useOperator();
  const { open } = useDialogs();
  const { nextPlan, nextPlanName = null } = owner;
  if (!nextPlan || owner.status === 'revoked') return null;
  const action = (kind === 'key' ? isAdmin : isPlatformAdmin) && (
    <Button onClick={() => open(<NextPlanDialog kind={kind} owner={owner} />)}>
      Change or cancel
    </Button>
  );
  return (
    <Notice action={action}>
      Moves to <PlanLink of={{ planId: nextPlan.planId, planName: nextPlanName }} /> on{' '}
      {formatTime(nextPlan.at, 'full')}
      {nextPlan.restartMonth && ', and starts a new billing month'}.
    </Notice>
  );
}

export function PendingCalendarNotice({ tenant }: { tenant: Tenant }): ReactNode {
  const { calendarFrom, billingDay, timeZone } = tenant;
  if (!calendarFrom) return null;
  return (
    <Notice>
      Billing day {billingDay} in {timeZone} applies from {formatTime(calendarFrom, 'full')}. Until
      then the billing month runs as it began.
    </Notice>
  );
}
