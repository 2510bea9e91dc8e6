import type { Key, OwnerKind, Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useBalanceLoss } from '../edits/balance-loss.hook';
import { ClashChoices } from '../edits/clash.choices';
import { useEdit } from '../edits/edit.hook';
import { ResourceField } from '../filters/resource.picker';
import { browserTimeZone } from '../format/time.format';
import { fromTimeInput, toTimeInput } from '../format/time.input';
import { FormDialog, TextField, useFields, useNow } from '../ui';
import { RestartMonthField } from './restart-month.field';

export interface OwnerProps {
  kind: OwnerKind;
  owner: Key | Tenant;
}

/** Schedules a tenant's or key's next plan, changes it or cancels it. */
export function NextPlanDialog({ kind, owner }: OwnerProps): ReactNode {
  const { id, name, nextPlan } = owner;
  const initialAt = nextPlan ? toTimeInput(nextPlan.at) : '';
  const [values, bind] = useFields({
    planId: nextPlan?.planId ?? '',
    at: initialAt,
    restartMonth: nextPlan?.restartMonth ?? false,
  });
  const planId = values.planId === owner.planId ? '' : values.planId;
  const typedAt = values.at ? fromTimeInput(values.at) : undefined;
  // The field drops seconds, so a time that was not edited goes back as it came.
  const at = values.at === initialAt ? nextPlan?.at : typedAt;
  const now = useNow();
  const isPast = at !== undefined && Date.parse(at) <= now;
  const isCancelling = nextPlan !== undefined && !planId;
  const edit = useEdit(kind, owner, () => ({
    nextPlan: planId
      ? { planId, at, ...(values.restartMonth && { restartMonth: true }) }
      : undefined,
  }));
  const { latest, result } = edit;
  const { waiting, warning } = useBalanceLoss(
    kind,
    latest,
    {
      planId: result.nextPlan?.planId ?? latest.planId,
      limits: latest.limits,
    },
    (!isPast && result.nextPlan) || undefined,
  );

  return (
    <FormDialog
      title={`Next plan of ${name}`}
      description={`It stays on ${latest.planName ?? 'no plan'} until then. Balances of limits that both plans have carry over${values.restartMonth ? ', except those of the month and year' : ''}.`}
      submitLabel={isCancelling ? 'Cancel the change' : isPast ? 'Change plan now' : 'Schedule'}
      waiting={waiting || (!planId && !nextPlan)}
      done={isCancelling ? 'Change of plan cancelled' : 'Next plan saved'}
      run={() => edit.save((saved) => ({ nextPlan: saved.nextPlan ?? null }))}
    >
      <ResourceField
        type="plan"
        label="Next plan"
        noneLabel="No change"
        tenantId={'tenantId' in owner ? owner.tenantId : id}
        {...bind('planId')}
        name="nextPlan.planId"
      />
      {planId && (
        <TextField
          label="From"
          hint={`In ${browserTimeZone()}. Empty for the end of the billing month.`}
          type="datetime-local"
          {...bind('at')}
          name="nextPlan.at"
        />
      )}
      {planId && kind === 'tenant' && <RestartMonthField {...bind('restartMonth')} />}
      <ClashChoices edit={edit} />
      {warning}
    </FormDialog>
  );
}
