import type { Key, OwnerKind, Tenant } from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { formatTime } from '../format/time.format';
import { RestartMonthField } from '../tenants/restart-month.field';
import { FormDialog, Notice } from '../ui';
import { useBalanceLoss } from './balance-loss.hook';
import { ClashChoices } from './clash.choices';
import { CreditInUseNotice } from './credit-in-use.notice';
import { useEdit } from './edit.hook';

interface OwnerEditDialogProps {
  kind: OwnerKind;
  owner: Key | Tenant;
  description: string;
  done: string;
  readFields: () => object;
  children: ReactNode;
}

/** After a lost answer the plan has changed already, and the month has restarted. */
function withRestart(result: Key | Tenant, latest: Key | Tenant): object {
  return result.planId === latest.planId ? result : { ...result, restartMonth: true };
}

/** Edits a key or a tenant. It keeps what others save meanwhile, and says what balances it drops. */
export function OwnerEditDialog({
  kind,
  owner,
  readFields,
  children,
  ...wording
}: OwnerEditDialogProps): ReactNode {
  const edit = useEdit(kind, owner, readFields);
  const { latest, result } = edit;
  const { waiting, warning, isAgreed } = useBalanceLoss(kind, latest, result);
  const [restartMonth, setRestartMonth] = useState(false);
  const mayRestart = kind === 'tenant' && result.planId !== latest.planId;

  return (
    <FormDialog
      wide
      title={`Edit ${owner.name}`}
      submitLabel="Save"
      waiting={waiting}
      run={() => edit.save(mayRestart && restartMonth ? withRestart : undefined, isAgreed)}
      {...wording}
    >
      {children}
      {mayRestart && <RestartMonthField value={restartMonth} onChange={setRestartMonth} />}
      <ClashChoices edit={edit} />
      {latest.nextPlan && result.planId !== latest.planId && (
        <Notice tone="warn">
          <p role="status">
            Changing the plan cancels the move to {latest.nextPlanName} on{' '}
            {formatTime(latest.nextPlan.at, 'full')}.
          </p>
        </Notice>
      )}
      {warning}
      <CreditInUseNotice credit={edit.creditInUse} />
    </FormDialog>
  );
}
