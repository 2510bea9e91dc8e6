// What operations cost, in units of about one balance read and written: some 8 µs of Redis.
import { countOf, idempotencyOf, type Operation, undoIn } from './operation';
import { isDetached, type Terms } from './terms';

/** Redis serves nobody else during a script call, so one takes no more than this, or one operation. */
export const MAX_SCRIPT_WORK = 1200;
/** Of keeping a hold or an idempotency key. */
export const RECORD_WORK = 4;
/** Like checks are decided in runs, and then cost little more than their answers. */
const CHECKS_PER_RUN = 16;

/** A detached balance has an account of its own, to be found and counted. */
export function balancesWorkOf(terms: Terms | undefined): number {
  let work = 0;
  if (terms) for (const term of terms.limits) work += isDetached(term) ? 2 : 1;
  return work;
}

/** For how many of `count` like checks the balances are gone through anew. */
export function runsOf(count: number, key: Terms | undefined, tenant: Terms): number {
  if (count === 1) return 1;
  const endsRuns = ({ limits }: Terms): boolean =>
    limits.some(({ mode, followers = 0 }) => mode === 'shadow' || followers >= CHECKS_PER_RUN);
  return endsRuns(tenant) || (key && endsRuns(key)) ? count : Math.ceil(count / CHECKS_PER_RUN);
}

export function workOf({ action, key, tenant }: Operation): number {
  if (action.verb === 'refuse') return 1;
  const undone = undoIn(action)?.operation;
  let balances = balancesWorkOf(key?.terms) + balancesWorkOf(tenant.terms);
  if (undone) balances += balancesWorkOf(undone.key?.terms) + balancesWorkOf(undone.tenant.terms);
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
