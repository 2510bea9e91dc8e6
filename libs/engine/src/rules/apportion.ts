import { addressOf } from './balance-id';
import type { Share } from './call-record';
import { chainsOf, type Operation, ownerOf, type Reading, type Withdrawal } from './operation';
import { remainderOf, type Tally } from './tally';
import type { BudgetTerm, Term } from './terms';
import { asIfEnforced } from './trial';

/** A shadow bucket or a trial that would have refused is spared; any other shadow budget counts on. */
export function isSpared({ term, exceeded, skipped }: Reading): boolean {
  if (skipped || term.isSilent) return true;
  return exceeded && (term.kind === 'bucket' || term.realOffset !== undefined);
}

function remainderIn({ term, balance }: Reading): number {
  return remainderOf(term as BudgetTerm, balance as Tally);
}

/**
 * Each budget pays what it can, in order, and the last one whatever is left, even into debt.
 * A lapsed grant pays only within what was reserved, and nothing of a hold that was extended since.
 */
function paymentsOf(chain: Reading[], cost: number, reserved: number, extendedAtMs = 0): number[] {
  let unpaid = cost;
  return chain.map((reading, index) => {
    if (index === chain.length - 1) return unpaid;
    let paid = Math.min(unpaid, remainderIn(reading));
    if (reading.term.isLapsed) {
      const admitted = extendedAtMs < reading.term.endMs ? reserved : 0;
      paid = Math.min(paid, Math.max(0, admitted - (cost - unpaid)));
    }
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
    if (isSpared(reading) || (amounts[slot] === 0 && reading.term.kind !== 'bucket')) return [];
    const ownerId = ownerOf(operation, reading.owner).id;
    const address = addressOf(operation.tenant.id, ownerId, operation.balanceIds[slot]!);
    const isBucket = reading.term.kind === 'bucket' || undefined;
    return { amount: amounts[slot]!, isBucket, ...address };
  });
}

/** What each balance is to pay or, for a reservation, to hold. */
export function apportion(
  readings: Reading[],
  operation: Operation,
  extendedAtMs?: number,
): number[] {
  const { action } = operation;
  const isReserving = action.verb === 'reserve';
  const amounts = chainsOf(asIfEnforced(readings)).flatMap((chain) => {
    const { term } = chain[0]!;
    if (isSpared(chain[0]!)) return chain.map(() => 0);
    if (term.kind === 'concurrency') return isReserving ? slotsFor(term, operation) : 0;
    const cost = operation.cost.get(term.meter) ?? 0;
    if (isReserving) return holdingsOf(chain, cost);
    const admitted = action.verb === 'settle' ? (action.admitted ?? action.reserved) : {};
    const onGrants = Object.hasOwn(admitted, term.meter) ? admitted[term.meter]! : 0;
    return paymentsOf(chain, cost, onGrants, extendedAtMs);
  });
  if (isReserving) return amounts;
  // A trial keeps only its difference from the real balance.
  readings.forEach(({ term: { realOffset } }, slot) => {
    if (realOffset !== undefined) amounts[slot]! -= amounts[slot + realOffset]!;
  });
  return amounts;
}

/** What of a balance is neither spent nor held, when its chain's holds fill the chain in order. */
function freeIn(readings: Reading[], reading: Reading): number {
  const chain = chainsOf(readings).find((members) => members.includes(reading))!;
  let held = chain.reduce((sum, { balance }) => sum + (balance as Tally).held, 0);
  for (const earlier of chain.slice(0, chain.indexOf(reading))) {
    held = Math.max(0, held - remainderIn(earlier));
  }
  return Math.max(0, remainderIn(reading) - held);
}

/** What each balance gives up: permanent credit first, then what expires last, and then debt. */
export function withdrawalsOf(readings: Reading[], { slot, amount, isVoid }: Withdrawal): number[] {
  const amounts = readings.map(() => 0);
  if (isVoid) {
    const reading = readings[slot]!;
    // A restart of the month carries over only the part of a grant that was unspent.
    const credit = reading.term.isGrant ? amount : Math.max(0, (reading.balance as Tally).granted);
    amounts[slot] = Math.min(amount, credit, freeIn(readings, reading));
    return amounts;
  }
  let left = amount;
  for (let from = slot; from === slot || readings[from]?.term.isGrant; from--) {
    amounts[from] = Math.min(left, remainderIn(readings[from]!));
    left -= amounts[from]!;
  }
  amounts[slot]! += left;
  return amounts;
}
