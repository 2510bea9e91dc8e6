import type { BucketLimit, BudgetLimit, ConcurrencyLimit } from '@weir/contracts';
import { NEVER_MS, type Span } from './calendar';
import type { Carry } from './rollover';

type Resolved<Kind> = Omit<Kind, 'when' | 'unless' | 'overrides' | 'alertAt'> &
  Span & {
    /** With `per` or `realOffset`, the stem of the id: the owner and the labels complete it. */
    balanceId: string;
    /** The end of the override that gave it its figures. */
    until?: string;
    /** On the first term of a chain: how many of the next terms pay, in order, what it cannot. */
    followers?: number;
    /** An expiring grant to the budget of its name. What it has left at `endMs` is gone. */
    isGrant?: true;
    /** A grant that has expired since the hold that is being settled was admitted on it. */
    isLapsed?: true;
    /**
     * On a trial's term for one balance of a real chain: that balance's place, less its own.
     * The trial's balance has its holds, and how much more or less it has used than the real one.
     */
    realOffset?: number;
    /** Its limit does not apply to the call. It is there to keep a trial and its real chain in step. */
    isSilent?: true;
  };

export type BudgetTerm = Resolved<Omit<BudgetLimit, 'amount'>> & {
  /** NO_CEILING if it has none. */
  amount: number;
  /** Set if the period before had `rollover`. */
  carry?: Carry;
};

/** A limit as it applies to one call: with its figures, and its period if it has one. */
export type Term = Resolved<BucketLimit> | BudgetTerm | Resolved<ConcurrencyLimit>;

/** An owner's terms, for as long as no period ends, no grant or override expires and no plan takes over. */
export interface Terms extends Span {
  /** Empty without a plan. */
  planId: string;
  planVersion: number;
  /** Terms of one name are neighbours, and are shown as one limit. */
  limits: Term[];
  /** Where some limits do not apply: the balance ids of all that are in force, before any restart. */
  inForce?: string[];
  /** When the tenant's month was last restarted, if ever. */
  restartMs?: number;
}

export const ALL_TIME: Span = { startMs: 0, endMs: NEVER_MS };
export const NO_TERMS: Terms = { planId: '', planVersion: 0, ...ALL_TIME, limits: [] };

/** The index after the chain that `term`, at `first`, begins. Any other limit is a chain of one. */
export function chainEnd(term: Term, first: number): number {
  return first + 1 + (term.followers ?? 0);
}

/** The chains of budgets, each in the order of paying. */
export function budgetChains({ limits }: Terms): BudgetTerm[][] {
  const chains: Term[][] = [];
  for (let first = 0; first < limits.length; first += chains.at(-1)!.length) {
    chains.push(limits.slice(first, chainEnd(limits[first]!, first)));
  }
  return chains.filter((chain): chain is BudgetTerm[] => chain[0]!.kind === 'budget');
}

export function isDetached({ per, isGrant, realOffset }: Term): boolean {
  return per !== undefined || isGrant === true || realOffset !== undefined;
}

export function covers({ startMs, endMs }: Span, atMs: number): boolean {
  return startMs <= atMs && atMs < endMs;
}
