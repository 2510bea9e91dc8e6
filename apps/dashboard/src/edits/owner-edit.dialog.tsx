import type { Key, OwnerKind, Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { formatTime } from '../format/time.format';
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

  return (
    <FormDialog
      wide
      title={`Edit ${owner.name}`}
      submitLabel="Save"
      waiting={waiting}
      run={() => edit.save(undefined, isAgreed)}
      {...wording}
    >
      {children}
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
