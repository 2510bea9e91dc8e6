import type { Limit, Plan } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { hasCode } from '../api/api.error';
import { ClashChoices } from '../edits/clash.choices';
import { CreditInUseNotice } from '../edits/credit-in-use.notice';
import { useEdit } from '../edits/edit.hook';
import { countOf } from '../format/number.format';
import { DroppedBalances } from '../limits/dropped-balances.notice';
import { changesBetween, droppedLimits } from '../limits/limit.changes';
import { LimitDiff } from '../limits/limit.list';
import { asTrial } from '../limits/trial';
import { Button, CancelButton, Dialog, DialogFooter, ErrorNotice, Notice, useDialogs } from '../ui';
import { PreviewPanel } from './preview.panel';

interface ReviewDialogProps {
  /** The version that the proposal was made from. */
  base: Plan;
  name?: string;
  limits: Limit[];
  mayEdit: boolean;
  title?: string;
  /** False where the proposal is already a known quantity, such as a finished trial. */
  offersTrial?: boolean;
  onSaved?: (plan: Plan) => void;
}

function asShadow({ name, limits }: Plan, latest: Plan): object {
  return { name, limits: asTrial(latest.limits, limits).limits };
}

/** What a change does to a plan and would have done to its calls, and the ways to save it. */
export function ReviewDialog({
  base,
  name = base.name,
  limits,
  mayEdit,
  title,
  offersTrial = true,
  onSaved,
}: ReviewDialogProps): ReactNode {
  const { close } = useDialogs();
  const edit = useEdit('plan', base, () => ({ name, limits }));
  const { latest, result } = edit;
  const save = useAction((adapt?: typeof asShadow) => edit.save(adapt), {
    done: 'Plan saved',
    onSuccess(plan) {
      onSaved?.(plan);
      close();
    },
  });
  const changes = changesBetween(latest.limits, result.limits);
  const isSame = changes.length === 0 && result.name === latest.name;
  const isUnchosen = edit.clashes.some(({ id }) => !edit.choices[id]);
  // After a lost answer the plan may be as proposed, and saving again is how that is confirmed.
  const isIdle = isSame && edit.clashes.length === 0 && latest.version === base.version;
  const blocked = save.isPending || isUnchosen || isIdle;
  const trial = asTrial(latest.limits, result.limits);
  const triable =
    offersTrial &&
    changes.some(({ after }) => after?.mode === 'enforce') &&
    changesBetween(latest.limits, trial.limits).length > 0;
  const owners = `${countOf(latest.keyCount, 'key')} and ${countOf(latest.tenantCount, 'tenant')}`;
  const inUse = latest.keyCount + latest.tenantCount > 0;

  return (
    <Dialog
      wide
      title={title ?? `Change ${base.name}`}
      description={
        isIdle
          ? 'The plan is already so. There is nothing to save.'
          : `This applies at once to ${owners}.`
      }
    >
      {latest.version > base.version && !save.isPending && (
        <div className="space-y-2 border-b pb-4">
          <Notice>Version {latest.version} was saved since you began, with these changes:</Notice>
          <LimitDiff before={base.limits} after={latest.limits} />
        </div>
      )}
      <ClashChoices edit={edit} />
      {result.name !== latest.name && (
        <p className="text-[13px]">The plan is renamed to “{result.name}”.</p>
      )}
      <LimitDiff before={latest.limits} after={result.limits} />
      {inUse && (
        <DroppedBalances limits={droppedLimits(latest.limits, result.limits)} owners={owners} />
      )}
      {changes.length > 0 && (
        <PreviewPanel
          key={latest.version}
          planId={base.id}
          limits={result.limits}
          canTry={mayEdit && triable}
        />
      )}
      <CreditInUseNotice credit={edit.creditInUse} />
      <ErrorNotice
        error={
          edit.clashes.length > 0 && hasCode(save.error, 'version_conflict') ? null : save.error
        }
      />
      {mayEdit && triable && (
        <p className="text-xs text-muted">
          Saving as shadow keeps today&apos;s limits in force, and counts beside them what the new
          ones would refuse.
        </p>
      )}
      {mayEdit && triable && trial.leftOut.length > 0 && (
        <Notice tone="warn">
          <p className="font-medium">
            Saving as shadow leaves out some of this. Make those changes when you enforce it.
          </p>
          <ul className="mt-1">
            {trial.leftOut.map((phrase) => (
              <li key={phrase}>{phrase}.</li>
            ))}
          </ul>
        </Notice>
      )}
      <DialogFooter>
        <CancelButton>{mayEdit ? 'Cancel' : 'Done'}</CancelButton>
        {mayEdit && triable && (
          <Button disabled={blocked} onClick={() => save.mutate(asShadow)}>
            Save as shadow
          </Button>
        )}
        {mayEdit && (
          <Button variant="primary" disabled={blocked} onClick={() => save.mutate(undefined)}>
            {changes.some(({ after }) => after?.mode === 'enforce') ? 'Save and enforce' : 'Save'}
          </Button>
        )}
      </DialogFooter>
    </Dialog>
  );
}
