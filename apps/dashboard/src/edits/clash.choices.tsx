import type { Limit, NextPlanRequest } from '@weir/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { describePath } from '../api/problem.sentence';
import { formatTime } from '../format/time.format';
import { describeLimitInFull } from '../limits/limit.sentence';
import { Notice } from '../ui';
import type { Clashes } from './edit.hook';
import type { Clash } from './merge';

const SIDES = [
  ['mine', 'Keep mine'],
  ['theirs', 'Keep theirs'],
] as const;

function Value({ clash, value }: { clash: Clash; value: unknown }): ReactNode {
  const next = clash.field === 'nextPlan' ? (value as NextPlanRequest | undefined) : undefined;
  const planId = clash.field === 'planId' ? (value as string | null) : next?.planId;
  const plan = useRead('getPlan', planId ? { id: planId } : null);
  if (clash.limitName) {
    const limit = value as Limit | undefined;
    return limit ? describeLimitInFull(limit) : 'Removed';
  }
  if (clash.field === 'allowedScopes') {
    return value ? (value as string[]).join(', ') || 'No scope' : 'No list';
  }
  if (clash.field === 'events') return (value as string[]).join(', ');
  if (next) {
    const from = next.at ? formatTime(next.at, 'full') : 'the end of the billing month';
    return `${plan.data?.name ?? next.planId}, from ${from}`;
  }
  if (value == null) return 'None';
  return plan.data?.name ?? (typeof value === 'string' ? value : JSON.stringify(value));
}

/** Asks, for each thing that two operators changed differently, which change to keep. */
export function ClashChoices({ edit: { clashes, choices, choose } }: { edit: Clashes }): ReactNode {
  if (clashes.length === 0) return null;
  return (
    <Notice tone="warn">
      <p role="status">This was also changed while you were editing. Everything else is merged.</p>
      {clashes.map((clash) => (
        <fieldset key={clash.id} className="mt-2 min-w-0 space-y-1 text-ink">
          <legend className="font-semibold">{clash.limitName ?? describePath(clash.field)}</legend>
          {SIDES.map(([side, label]) => (
            <label key={side} className="flex gap-2">
              <input
                type="radio"
                name={clash.id}
                required
                className="mt-0.5 size-4 shrink-0 accent-accent"
                checked={choices[clash.id] === side}
                onChange={() => choose(clash, side)}
              />
              <span>
                {label}: <Value clash={clash} value={clash[side]} />
              </span>
            </label>
          ))}
        </fieldset>
      ))}
    </Notice>
  );
}
