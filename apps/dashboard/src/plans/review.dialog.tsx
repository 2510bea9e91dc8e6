import type { Limit, Plan } from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { call } from '../api/api.client';
import { hasCode } from '../api/api.error';
import { useAction, useRead } from '../api/api.hooks';
import { countOf } from '../format/number.format';
import { asTrial, changesBetween } from '../limits/limit.changes';
import { LimitDiff } from '../limits/limit.list';
import { Button, Dialog, DialogFooter, ErrorNotice, Notice, useDialogs } from '../ui';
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

/** What a change does to a plan and would have done to its calls, and the ways to save it. */
export function ReviewDialog({
  base: started,
  name = started.name,
  limits,
  mayEdit,
  title,
  offersTrial = true,
  onSaved,
}: ReviewDialogProps): ReactNode {
  const { close } = useDialogs();
  const [base, setBase] = useState(started);
  const latest = useRead('getPlan', { id: base.id }).data;
  const save = useAction(
    (saved: Limit[]) =>
      call('updatePlan', { id: base.id, body: { name, limits: saved, version: base.version } }),
    {
      done: 'Plan saved',
      onSuccess(plan) {
        onSaved?.(plan);
        close();
      },
    },
  );
  const overtaken = latest && latest.version > base.version && !save.isSuccess;
  const blocked = overtaken || save.isPending;
  const changes = changesBetween(base.limits, limits);
  const triable = offersTrial && changes.some(({ after }) => after?.mode === 'enforce');

  return (
    <Dialog
      wide
      title={title ?? `Change ${base.name}`}
      description={`This applies at once to ${countOf(base.keyCount, 'key')} and ${countOf(base.tenantCount, 'tenant')}.`}
    >
      {name !== base.name && <p className="text-[13px]">The plan is renamed to “{name}”.</p>}
      <LimitDiff before={base.limits} after={limits} />
      {changes.length > 0 && <PreviewPanel key={base.version} planId={base.id} limits={limits} />}
      {overtaken && (
        <div role="alert" className="space-y-2">
          <Notice
            tone="warn"
            action={<Button onClick={() => setBase(latest)}>Compare mine with theirs</Button>}
          >
            Someone saved version {latest.version} while you were editing. Nothing of yours was
            saved. Their change:
          </Notice>
          <LimitDiff before={base.limits} after={latest.limits} />
        </div>
      )}
      <ErrorNotice error={hasCode(save.error, 'version_conflict') ? null : save.error} />
      {mayEdit && triable && (
        <p className="text-xs text-muted">
          Saving as shadow keeps today&apos;s limits in force, and counts beside them what the new
          ones would refuse.
        </p>
      )}
      <DialogFooter>
        <Button onClick={close}>{mayEdit ? 'Cancel' : 'Done'}</Button>
        {mayEdit && triable && (
          <Button disabled={blocked} onClick={() => save.mutate(asTrial(base.limits, limits))}>
            Save as shadow
          </Button>
        )}
        {mayEdit && (
          <Button variant="primary" disabled={blocked} onClick={() => save.mutate(limits)}>
            {changes.some(({ after }) => after?.mode === 'enforce') ? 'Save and enforce' : 'Save'}
          </Button>
        )}
      </DialogFooter>
    </Dialog>
  );
}
