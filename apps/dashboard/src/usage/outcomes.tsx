import type { DecisionCode, UsageTotals } from '@weir/contracts';
import type { ReactNode } from 'react';

const CODE_LABELS: Record<DecisionCode, string> = {
  ok: 'Allowed',
  rate_limited: 'Rate limited',
  cost_too_large: 'Cost above capacity',
  budget_exhausted: 'Budget spent',
  concurrency_limited: 'Too many at once',
  too_many_holds: 'Too many holds',
  too_many_records: 'Too many idempotency keys',
  too_many_balances: 'Too many label values',
  key_unknown: 'Unknown key',
  key_disabled: 'Key disabled',
  key_revoked: 'Key revoked',
  key_expired: 'Key expired',
  tenant_suspended: 'Tenant suspended',
  scope_missing: 'Scope missing',
  unpriced: 'No price',
  idempotency_conflict: 'Idempotency conflict',
  unavailable: 'Unavailable',
};

export function describeCode(code: string): string {
  if (code.startsWith('shadow:'))
    return `${describeCode(code.slice(7))}, had a shadow been enforced`;
  return CODE_LABELS[code as DecisionCode] ?? code;
}

/** One layer of the chart. Each has a texture as well as a colour. */
export interface Outcome {
  id: string;
  label: string;
  colour: string;
  /** A path over a tile of 6 by 6. */
  texture?: string;
}

const REASONS: Outcome[] = [
  { id: 'rate_limited', label: CODE_LABELS.rate_limited, colour: 'amber' },
  {
    id: 'budget_exhausted',
    label: CODE_LABELS.budget_exhausted,
    colour: 'rose',
    texture: 'M-1 7 7-1',
  },
  {
    id: 'concurrency_limited',
    label: CODE_LABELS.concurrency_limited,
    colour: 'violet',
    texture: 'M2 3h2',
  },
];
const OTHER: Outcome = { id: 'other', label: 'Other refusals', colour: 'blue', texture: 'M0 3h6' };
export const OUTCOMES = [{ id: 'ok', label: CODE_LABELS.ok, colour: 'allowed' }, ...REASONS, OTHER];

export function outcomeOf(code: string): Outcome {
  return OUTCOMES.find(({ id }) => id === code) ?? OTHER;
}

export function countOutcome(
  { allowed, rejected, rejectedBy }: UsageTotals,
  { id }: Outcome,
): number {
  if (id === 'ok') return allowed;
  if (id !== OTHER.id) return rejectedBy[id] ?? 0;
  return REASONS.reduce((rest, reason) => rest - (rejectedBy[reason.id] ?? 0), rejected);
}

export function refusalRate({
  allowed,
  rejected,
}: Pick<UsageTotals, 'allowed' | 'rejected'>): number {
  return rejected === 0 ? 0 : rejected / (allowed + rejected);
}

export function Tile({ outcome: { colour, texture } }: { outcome: Outcome }): ReactNode {
  return (
    <>
      <rect width={6} height={6} fill={`var(--color-${colour})`} />
      {texture && <path d={texture} stroke="white" strokeOpacity={0.5} strokeWidth={1.2} />}
    </>
  );
}

export function OutcomeLabel({
  outcome,
  label = outcome.label,
}: {
  outcome: Outcome;
  label?: string;
}): ReactNode {
  return (
    <span className="inline-flex items-center gap-1.5">
      <svg aria-hidden viewBox="0 0 6 6" className="size-2.5 shrink-0 rounded-xs">
        <Tile outcome={outcome} />
      </svg>
      {label}
    </span>
  );
}

export function CodeLabel({ code }: { code: string }): ReactNode {
  return <OutcomeLabel outcome={outcomeOf(code)} label={describeCode(code)} />;
}
