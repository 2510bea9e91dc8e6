// What operations cost, in units of about one balance read and written: some 8 µs of Redis.
import { countOf, idempotencyOf, type Operation, undoIn } from './operation';
import type { Terms } from './terms';

/** Redis serves nobody else during a script call, so one takes no more than this, or one operation. */
export const MAX_SCRIPT_WORK = 1200;
/** Of keeping a hold or an idempotency key. */
export const RECORD_WORK = 4;
/** Like checks are decided in runs, and then cost little more than their answers. */
const CHECKS_PER_RUN = 16;

/** For how many of `count` like checks the balances are gone through anew. */
export function runsOf(count: number, key: Terms | undefined, tenant: Terms): number {
  if (count === 1) return 1;
  const endsRuns = ({ limits }: Terms): boolean =>
    limits.some(({ mode, followers = 0 }) => mode === 'shadow' || followers >= CHECKS_PER_RUN);
  return endsRuns(tenant) || (key && endsRuns(key)) ? count : Math.ceil(count / CHECKS_PER_RUN);
}

export function workOf({ action, key, tenant, balanceIds }: Operation): number {
  if (action.verb === 'refuse') return 1;
  const balances = balanceIds.length + (undoIn(action)?.operation.balanceIds.length ?? 0);
  const keepsRecord = 'hold' in action || action.verb === 'undo' || idempotencyOf(action);
  const once = 1 + balances + (keepsRecord ? RECORD_WORK : 0);
  return once * runsOf(countOf(action), key?.terms, tenant.terms);
}

/** Cuts a list, in order, into parts that each fit one script call. */
export function inScriptCalls<Item>(items: Item[], workOfItem: (item: Item) => number): Item[][] {
  const parts: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const work = workOfItem(item);
    if (work > room) {
      parts.push([]);
      room = MAX_SCRIPT_WORK;
    }
    parts.at(-1)!.push(item);
    room -= work;
  }
  return parts;
}
