import type { BudgetLimit, Labels } from '@weir/contracts';
import {
  balanceIdFor,
  balanceKeyOf,
  type BalanceReference,
  budgetChains,
  type BudgetTerm,
  type BudgetTotal,
  NO_CEILING,
  remainderOf,
  rolledOverOf,
} from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { isDeleted } from '../../catalog/owners/eligibility';
import { type Found, lookupQuery } from '../../catalog/owners/lookup-query';
import { ownersIn, referencesTo, type StoredOwner } from '../../catalog/owners/owners';
import { TimeSlices } from '../../platform/jobs/time-slices';
import { inTransaction } from '../../platform/postgres/transaction';
import { readTotals } from '../../sync/budget-totals';
import { tallyOf } from '../../sync/rolled-totals';

const WARNING_PERCENT = 80;
const SLICE_MS = 5;

/** Names a row of budget_totals. */
export interface TotalKey {
  ownerId: string;
  balanceId: string;
  labels: Labels | null;
}

/** One budget of one owner, for one set of labels. */
export interface Budget {
  owner: StoredOwner;
  /** Its own, as opposed to that of a grant that expires. */
  term: BudgetTerm;
  balanceId: string;
  labels: Labels | undefined;
  alertAt: number[] | undefined;
}

/** One of the balances that a budget pays from. */
interface Part {
  name: string;
  balanceId: string;
  /** Whether it was charged or granted anything in this period. */
  hasTotal: boolean;
  endMs: number;
  /** When it ends, or its override does. */
  changesAtMs: number;
  /** Infinite without a ceiling, as is what remains. */
  quota: number;
  used: number;
  remaining: number;
}

/** A budget's figures, with its expiring grants and without holds. */
export interface BudgetState extends Budget, Pick<Part, 'endMs' | 'quota' | 'used' | 'remaining'> {
  /** In the order of paying. Its own is the last. */
  parts: Part[];
  /** What its whole chain can still pay, if it is in one. */
  chainRemaining: number | undefined;
  /** When a period, grant or override of its chain next ends. */
  chainChangesAtMs: number;
  /** The share of it that is used, or of its whole chain if that is less. */
  fullness: number;
}

/** A threshold of alerts. `percent` is set if it is one of `alertAt`. */
interface Mark {
  type: 'budget.warning' | 'budget.exhausted';
  percent?: number;
}

export function marksReached({ used, quota, alertAt }: BudgetState): Mark[] {
  const isAt = (percent: number): boolean =>
    used > 0 && quota < Infinity && BigInt(used) * 100n >= BigInt(quota) * BigInt(percent);
  const marks = (alertAt ?? [WARNING_PERCENT])
    .filter(isAt)
    .map((percent): Mark => ({ type: 'budget.warning', percent: alertAt && percent }));
  return isAt(100) ? [...marks, { type: 'budget.exhausted' }] : marks;
}

export function inOneSnapshot<Result>(
  pool: Pool,
  work: (client: ClientBase) => Promise<Result>,
): Promise<Result> {
  return inTransaction(pool, async (client) => {
    await client.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off');
    return work(client);
  });
}

/** Gives each item its owner, and leaves out those whose owner can make no more calls. */
export async function withOwners<Item extends { ownerId: string }>(
  client: ClientBase,
  items: Item[],
  nowMs: number,
): Promise<(Item & { owner: StoredOwner })[]> {
  const references = referencesTo(items.map(({ ownerId }) => ownerId));
  const owners = ownersIn((await client.query<Found>(lookupQuery(references, nowMs))).rows[0]!);
  return items.flatMap((item) => {
    const owner = owners.get(item.ownerId);
    const isLive = owner && !isDeleted(owner) && owner.key?.status !== 'revoked';
    return isLive ? { ...item, owner } : [];
  });
}

/** An owner's chains at a time, without the trials that only look at another budget's balance. */
export function chainsAt(
  owner: StoredOwner,
  labels: Labels | undefined,
  atMs: number,
): BudgetTerm[][] {
  return budgetChains(owner.limits.termsAt(atMs, labels, true)).filter(
    ([first]) => !first!.realOffset,
  );
}

export function budgetsOf(
  chain: BudgetTerm[],
  owner: StoredOwner,
  labels: Labels | undefined,
  atMs: number,
): Budget[] {
  const { limits } = owner.limits.at(atMs);
  return chain
    .filter(({ isGrant }) => !isGrant)
    .map((term) => {
      const { alertAt } = limits.find(({ name }) => name === term.name) as BudgetLimit;
      return { owner, term, balanceId: balanceIdFor(owner.id, term, labels), labels, alertAt };
    });
}

function partOf(
  term: BudgetTerm,
  balanceId: string,
  total: BudgetTotal | undefined,
  nowMs: number,
): Part {
  const tally = tallyOf(term, total, nowMs);
  const { endMs } = tally;
  const hasCeiling = term.amount !== NO_CEILING;
  return {
    name: term.name,
    balanceId,
    hasTotal: total !== undefined && total.periodEndMs > nowMs,
    endMs,
    changesAtMs: Math.min(endMs, term.until ? Date.parse(term.until) : endMs),
    quota: hasCeiling ? term.amount + rolledOverOf(term, tally) + tally.granted : Infinity,
    used: tally.used,
    remaining: hasCeiling ? remainderOf(term, tally) : Infinity,
  };
}

const sum = (parts: Part[], figure: 'quota' | 'used' | 'remaining'): number =>
  parts.reduce((total, part) => total + part[figure], 0);

function stateOf(budget: Budget, chain: Part[]): BudgetState {
  const parts = chain.filter(({ name }) => name === budget.term.name);
  const [quota, used] = [sum(parts, 'quota'), sum(parts, 'used')];
  const chainRemaining = chain.length > parts.length ? sum(chain, 'remaining') : undefined;
  const chainUsed = Math.max(0, sum(chain, 'used'));
  const share = quota > 0 ? used / quota : 1;
  return {
    ...budget,
    parts,
    endMs: parts.at(-1)!.endMs,
    quota,
    used,
    remaining: sum(parts, 'remaining'),
    chainRemaining,
    chainChangesAtMs: Math.min(...chain.map(({ changesAtMs }) => changesAtMs)),
    fullness: chainRemaining ? Math.min(share, chainUsed / (chainUsed + chainRemaining)) : share,
  };
}

/** The budgets in use of the chains that some totals belong to. A total that no limit counts has none. */
export async function readBudgetStates(
  client: ClientBase,
  keys: (TotalKey & { owner: StoredOwner })[],
  nowMs: number,
): Promise<BudgetState[]> {
  const chains = new Map<string, { terms: BudgetTerm[]; ids: string[]; budgets: Budget[] }>();
  const balances: BalanceReference[] = [];
  const slices = new TimeSlices(SLICE_MS);
  for (const { owner, ownerId, ...key } of keys) {
    if (slices.isSpent()) await slices.next();
    const labels = key.labels ?? undefined;
    for (const terms of chainsAt(owner, labels, nowMs)) {
      // Spares a digest of the labels for each of the owner's other limits.
      if (!terms.some(({ balanceId }) => key.balanceId.startsWith(balanceId))) continue;
      const ids = terms.map((term) => balanceIdFor(ownerId, term, labels));
      if (!ids.includes(key.balanceId)) continue;
      const budgets = budgetsOf(terms, owner, labels, nowMs);
      chains.set(balanceKeyOf({ ownerId, balanceId: ids[0]! }), { terms, ids, budgets });
      balances.push(...ids.map((balanceId) => ({ tenantId: owner.tenant.id, ownerId, balanceId })));
    }
  }

  // A clock that is ahead may have begun the next period too. The one that ends first is running.
  const totals = new Map(
    (await readTotals(client, balances, nowMs))
      .sort((one, other) => other.periodEndMs - one.periodEndMs)
      .map((total) => [balanceKeyOf(total), total]),
  );
  return [...chains.values()].flatMap(({ terms, ids, budgets }) => {
    const ownerId = budgets[0]!.owner.id;
    const chain = ids.map((id, at) =>
      partOf(terms[at]!, id, totals.get(balanceKeyOf({ ownerId, balanceId: id })), nowMs),
    );
    return budgets
      .map((budget) => stateOf(budget, chain))
      .filter(({ parts }) => parts.some(({ hasTotal }) => hasTotal));
  });
}
