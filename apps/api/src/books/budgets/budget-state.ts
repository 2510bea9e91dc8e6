import type { Labels } from '@weir/contracts';
import {
  type BalanceReference,
  balanceIdFor,
  type BudgetTerm,
  emptyTally,
  remainderOf,
  type Term,
} from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { type Found, lookupQuery } from '../../catalog/owners/lookup-query';
import { ownersIn, referencesTo, type StoredOwner } from '../../catalog/owners/owners';
import { inTransaction } from '../../platform/postgres/transaction';
import { readTotals } from '../../sync/budget-totals';
import type { Candidate } from './candidates';

const OWNERS_AT_ONCE = 500;

/** One budget of one owner, for one set of labels, as the resolver has it. */
export interface ResolvedBudget {
  owner: StoredOwner;
  /** Its own, as opposed to that of a grant that expires. */
  term: BudgetTerm;
  balanceId: string;
  labels: Labels | undefined;
  /** All that its chain pays from, in order. */
  chain: BudgetTerm[];
}

/** One of the balances that a budget pays from. */
export interface BudgetPart {
  balanceId: string;
  endMs: number;
  quota: number;
  used: number;
  remaining: number;
}

/** A budget's figures, with its expiring grants and without holds. */
export interface BudgetState extends ResolvedBudget, Omit<BudgetPart, 'balanceId'> {
  /** In the order of paying. Its own is the last. */
  parts: BudgetPart[];
  /** What its whole chain can still pay, if it is in one. */
  chainRemaining: number | undefined;
  /** What it and the rest of its chain have paid. */
  chainUsed: number;
}

/** Works on a list a part at a time, each part in one snapshot with the owners that it names. */
export async function withOwners<Item extends { ownerId: string }, Result>(
  pool: Pool,
  items: Item[],
  nowMs: number,
  work: (client: ClientBase, some: (Item & { owner: StoredOwner })[]) => Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let first = 0; first < items.length; first += OWNERS_AT_ONCE) {
    const some = items.slice(first, first + OWNERS_AT_ONCE);
    await inTransaction(pool, async (client) => {
      await client.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off');
      const references = referencesTo(some.map(({ ownerId }) => ownerId));
      const owners = ownersIn((await client.query<Found>(lookupQuery(references, nowMs))).rows[0]!);
      const live = some.flatMap((item) => {
        const owner = owners.get(item.ownerId);
        return owner && isLive(owner) ? { ...item, owner } : [];
      });
      results.push(...(await work(client, live)));
    });
  }
  return results;
}

function isLive({ key, tenant }: StoredOwner): boolean {
  return !tenant.deleted && !key?.deleted && key?.status !== 'revoked';
}

/** The budget of the first term that `isWanted`, if one is in force. */
export function resolveBudget(
  owner: StoredOwner,
  labels: Labels | undefined,
  atMs: number,
  isWanted: (term: Term) => boolean,
): ResolvedBudget | undefined {
  const { limits } = owner.limits.termsAt(atMs, labels, true);
  for (let first = 0; first < limits.length;) {
    const chain = limits.slice(first, (first += 1 + (limits[first]!.followers ?? 0)));
    const wanted = chain.find((term) => term.kind === 'budget' && !term.isView && isWanted(term));
    if (!wanted) continue;
    const term = chain.findLast(({ name }) => name === wanted.name) as BudgetTerm;
    const balanceId = balanceIdFor(owner.id, term, labels);
    return { owner, term, balanceId, labels, chain: chain as BudgetTerm[] };
  }
  return undefined;
}

const sum = (parts: BudgetPart[], figure: 'quota' | 'used' | 'remaining'): number =>
  parts.reduce((total, part) => total + part[figure], 0);

/** The budgets that some totals belong to, each once. A total that no limit counts any more has none. */
export async function readBudgetStates(
  client: ClientBase,
  candidates: (Candidate & { owner: StoredOwner })[],
  nowMs: number,
): Promise<BudgetState[]> {
  const budgets = new Map<string, ResolvedBudget>();
  for (const { owner, balanceId, ...candidate } of candidates) {
    const labels = candidate.labels ?? undefined;
    const isIts = (term: Term): boolean => balanceIdFor(owner.id, term, labels) === balanceId;
    const budget = resolveBudget(owner, labels, nowMs, isIts);
    if (budget) budgets.set(`${owner.id} ${budget.balanceId}`, budget);
  }

  const referenceTo = ({ owner, labels }: ResolvedBudget, term: Term): BalanceReference => ({
    tenantId: owner.tenant.id,
    ownerId: owner.id,
    balanceId: balanceIdFor(owner.id, term, labels),
  });
  const wanted = [...budgets.values()].flatMap((budget) =>
    budget.chain.map((term) => referenceTo(budget, term)),
  );
  // A clock that is ahead may have begun the next period too. The one that ends first is running.
  const totals = new Map(
    (await readTotals(client, wanted, nowMs))
      .sort((one, other) => other.periodEndMs - one.periodEndMs)
      .map((total) => [`${total.ownerId} ${total.balanceId}`, total]),
  );

  return [...budgets.values()].map((budget) => {
    const chain = budget.chain.map((term) => {
      const { ownerId, balanceId } = referenceTo(budget, term);
      const total = totals.get(`${ownerId} ${balanceId}`);
      const tally = { ...emptyTally(), ...total };
      return {
        name: term.name,
        balanceId,
        endMs: total?.periodEndMs ?? term.endMs,
        quota: term.amount + tally.granted,
        used: tally.used,
        remaining: remainderOf(term.amount, tally),
      };
    });
    const parts = chain.filter(({ name }) => name === budget.term.name);
    return {
      ...budget,
      parts,
      endMs: parts.at(-1)!.endMs,
      quota: sum(parts, 'quota'),
      used: sum(parts, 'used'),
      remaining: sum(parts, 'remaining'),
      chainRemaining: chain.length > parts.length ? sum(chain, 'remaining') : undefined,
      chainUsed: sum(chain, 'used'),
    };
  });
}
