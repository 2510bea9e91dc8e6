import type { Limit, Plan } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { allOf } from '../format/label.format';
import { countOf } from '../format/number.format';
import { formatTime } from '../format/time.format';
import { chainsOf } from '../limits/chains';
import { describeChain, uncapitalised } from '../limits/limit.sentence';
import { originalOf, startOf, trialFilter, triedWith, withEnforced } from '../limits/trial';
import { Button, ErrorNotice, Notice, useDialogs } from '../ui';
import { usePlanVersions } from '../usage/edits.hook';
import { ReviewDialog } from './review.dialog';
import { WouldRefuseDialog } from './would-refuse.dialog';

interface ShadowProps {
  plan: Plan;
  mayEdit: boolean;
}

function ShadowNotice({ plan, mayEdit, chain }: ShadowProps & { chain: Limit[] }): ReactNode {
  const { open } = useDialogs();
  const shadow = chain[0]!;
  const original = originalOf(shadow, plan.limits);
  const fellows = triedWith(shadow, plan.limits);
  const versions = usePlanVersions(plan.id);
  const start = startOf([...chain, ...fellows], versions);
  const filter = start && trialFilter(plan.id, shadow, start);
  const refusals = useRead('listRefusals', filter ? { query: filter } : null);
  const count = refusals.data?.items.reduce((sum, refusal) => sum + refusal.count, 0);
  const isUnlinked = original && !shadow.trialOf;

  function review(title: string, limits: Limit[]): void {
    open(<ReviewDialog title={title} base={plan} limits={limits} mayEdit offersTrial={false} />);
  }

  function link(): void {
    const linked = { ...shadow, trialOf: original!.name };
    review(`Restart ${shadow.name}`, plan.limits.with(plan.limits.indexOf(shadow), linked));
  }

  return (
    <Notice
      action={
        <>
          {filter && !!count && (
            <Button onClick={() => open(<WouldRefuseDialog shadow={shadow} filter={filter} />)}>
              See whom
            </Button>
          )}
          {mayEdit && isUnlinked && <Button onClick={link}>Restart as a dry run</Button>}
          {mayEdit && (
            <Button
              disabled={(versions[0]?.version ?? 0) < plan.version}
              onClick={() =>
                review(`Enforce ${shadow.name}`, withEnforced(plan.limits, shadow, versions))
              }
            >
              Enforce {shadow.name}
            </Button>
          )}
        </>
      }
    >
      <span className="font-semibold text-ink">{shadow.name}</span> runs as a{' '}
      {shadow.trialOf ? `dry run of ${shadow.trialOf}` : 'shadow'}:{' '}
      {uncapitalised(describeChain(chain))}.{' '}
      {start &&
        count !== undefined &&
        `It would have refused ${countOf(count, 'call')} since ${formatTime(start.createdAt, 'dayTime')}.`}
      {fellows.length > 0 &&
        ` It is tried together with ${allOf(fellows.map(({ name }) => name))}.`}
      {isUnlinked &&
        ` That may be far off: it ignores what was used of ${original.name} before, and counts those who have their own.`}
      <ErrorNotice error={refusals.error} />
    </Notice>
  );
}

/** For each shadow limit: what it would have refused, and the way to enforce it. */
export function ShadowNotices(props: ShadowProps): ReactNode {
  return chainsOf(props.plan.limits)
    .filter(([first]) => first!.mode === 'shadow')
    .map((chain) => <ShadowNotice key={chain[0]!.name} chain={chain} {...props} />);
}
