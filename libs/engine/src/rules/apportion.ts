import { addressOf } from './balance-id';
import type { Share } from './call-record';
import { chainsOf, type Operation, ownerOf, type Reading } from './operation';
import { remainderOf, type Tally } from './tally';
import type { BudgetTerm, Term } from './terms';
import { asIfEnforced } from './trial';

/** A shadow bucket or a trial that would have refused is spared; any other shadow budget counts on. */
export function isSpared({ term, exceeded, skipped }: Reading): boolean {
  if (skipped || term.isSilent) return true;
  return exceeded && (term.kind === 'bucket' || term.realOffset !== undefined);
}

/** Each budget pays what it can, in order, and the last one whatever is left, even into debt. */
function paymentsOf(chain: Reading[], cost: number): number[] {
  let unpaid = cost;
  return chain.map(({ term, balance }, index) => {
    if (index === chain.length - 1) return unpaid;
    const paid = Math.min(unpaid, remainderOf((term as BudgetTerm).amount, balance as Tally));
    unpaid -= paid;
    return paid;
  });
}

/** A hold counts against its whole chain. It is noted on the first balance that cannot expire. */
function holdingsOf(chain: Reading[], amount: number): number[] {
  const holder = chain.find(({ term }) => !term.isGrant);
  return chain.map((reading) => (reading === holder ? amount : 0));
}

/** A reservation takes a slot whatever its cost, unless the limit skips calls that do not name its meter. */
function slotsFor({ meter, whenUnnamed }: Term, { cost }: Operation): number {
  return cost.has(meter) || whenUnnamed !== 'skip' ? 1 : 0;
}

/** What a reservation that holds these amounts has of each balance. */
export function sharesOf(operation: Operation, readings: Reading[], amounts: number[]): Share[] {
  return readings.flatMap((reading, slot) => {
    if (isSpared(reading)) return [];
    const ownerId = ownerOf(operation, reading.owner).id;
    const address = addressOf(operation.tenant.id, ownerId, operation.balanceIds[slot]!);
    const isBucket = reading.term.kind === 'bucket' || undefined;
    return { ...address, amount: amounts[slot]!, isBucket };
  });
}

/** What each balance is to pay or, for a reservation, to hold. */
export function apportion(readings: Reading[], operation: Operation): number[] {
  const isReserving = operation.action.verb === 'reserve';
  const amounts = chainsOf(asIfEnforced(readings)).flatMap((chain) => {
    const { term } = chain[0]!;
    if (isSpared(chain[0]!)) return chain.map(() => 0);
    if (term.kind === 'concurrency') return isReserving ? slotsFor(term, operation) : 0;
    const cost = operation.cost.get(term.meter) ?? 0;
    return isReserving ? holdingsOf(chain, cost) : paymentsOf(chain, cost);
  });
  if (isReserving) return amounts;
  // A trial keeps only its difference from the real balance.
  readings.forEach(({ term: { realOffset } }, slot) => {
    if (realOffset !== undefined) amounts[slot]! -= amounts[slot + realOffset]!;
  });
  return amounts;
}
