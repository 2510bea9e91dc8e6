import type { Labels, LimitBalance, ScheduledChange } from '@weir/contracts';
import { type BudgetTerm, LimitSet, NEVER_MS, NO_CEILING } from '@weir/engine';
import { iso } from '../platform/time/units';

/** The budget that has this balance at a time. It asks a copy, as decisions reuse a set's terms. */
function budgetAt(
  set: LimitSet,
  { name, meter, period, per = [] }: LimitBalance,
  labels: Labels | undefined,
  atMs: number,
): BudgetTerm | undefined {
  const { limits, calendar } = set.at(atMs);
  const term = new LimitSet(limits, calendar)
    .termsAt(atMs, labels, true)
    .limits.find((each) => each.name === name && each.meter === meter);
  const isSame =
    term?.kind === 'budget' &&
    term.period === period &&
    String(term.per?.toSorted() ?? []) === String(per.toSorted());
  return isSame ? { ...term, ...set.periodAt(period, atMs) } : undefined;
}

/** The first thing that a next plan, or a restart of the month, does to a budget in this period. */
export function scheduledChangeOf(
  set: LimitSet,
  balance: LimitBalance,
  labels: Labels | undefined,
  nowMs: number,
): ScheduledChange | undefined {
  const timesMs = [set.takenOverAtMs(NEVER_MS), set.calendar.betweenRestarts(nowMs).endMs]
    .filter((atMs) => atMs > nowMs && atMs < NEVER_MS)
    .sort((one, other) => one - other);
  const present = timesMs.length > 0 && !balance.trialOf && budgetAt(set, balance, labels, nowMs);
  if (!present) return undefined;

  for (const atMs of timesMs.filter((timeMs) => timeMs <= present.endMs)) {
    const next = budgetAt(set, balance, labels, atMs);
    if (!next) return { at: iso(atMs), change: 'ends' };
    const renews = next.startMs === atMs;
    if (next.amount === present.amount && !(renews && atMs < present.endMs)) continue;
    const amount = next.amount === NO_CEILING ? null : next.amount;
    return { at: iso(atMs), change: renews ? 'renews' : 'resizes', amount };
  }
  return undefined;
}
