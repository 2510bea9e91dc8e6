import type { NextPlanRequest } from '@weir/contracts';

interface Move {
  /** The plan to be on now. Undefined if it stays. */
  planId: string | null | undefined;
  /** What to remember of this apply. Undefined if that is stored already. */
  appliedMove?: string | null;
}

/** What an entry's `plan` and `nextPlan` come to, for a tenant or key that may have made the move. */
export function moveOf(
  row: { planId: string | null; appliedMove: string | null } | undefined,
  planId: string | null | undefined,
  scheduled: NextPlanRequest | null | undefined,
): Move {
  if (planId === undefined && scheduled === undefined) return { planId };
  const move = scheduled ? `${planId ?? ''}>${scheduled.planId}` : null;
  if (move !== (row?.appliedMove ?? null)) return { planId, appliedMove: move };
  // Without a time, only the last apply can tell a move that is over from one that is new.
  const isOver = scheduled && !scheduled.at && row?.planId === scheduled.planId;
  return { planId: isOver ? scheduled.planId : planId };
}
