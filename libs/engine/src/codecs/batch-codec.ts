import type { Labels } from '@weir/contracts';
import type { Amounts } from '../rules/amounts';
import { addressOf } from '../rules/balance-id';
import {
  idempotencyOf,
  type Operation,
  type OwnerTerms,
  type Undo,
  undoIn,
} from '../rules/operation';
import { effectsOf } from '../rules/postings';
import { ALL_TIME, isDetached, type Terms } from '../rules/terms';
import { addressed } from './addressed';
import { memoOf, numbersOf } from './outcome-codec';
import { encodeTerms } from './terms-codec';

/** A batch in three JSON texts, so that neither the Lua nor the journal gets more than it needs. */
export interface WireBatch {
  /** For the Lua alone. */
  rules: string;
  /** `Columns`, for both. */
  operations: Buffer;
  /** `Notes`, for the journal alone. */
  notes: Buffer;
  journals: boolean;
}

/** In columns, as cjson makes a table of every object. References count from 1, and 0 is none. */
export interface Columns {
  actions: object[];
  costs: Record<string, number>[];
  // For each owner:
  ownerIds: string[];
  ownerTerms: number[];
  // For each operation:
  actionOf: number[];
  costOf: number[];
  tenants: number[];
  keys: number[];
}

export interface Notes {
  terms: Terms[];
  /** By the operation's index, for those that have any. */
  labels: Record<number, Labels>;
  pricing?: Record<number, Pick<Operation, 'priced' | 'unpriced'>>;
  /** The ids of the detached balances, in the order in which the operations meet them. */
  detachedIds: string[];
  callLogs: Record<number, Operation['callLog']>;
  /** Each undo or refund, and the terms that what they undo was decided by. */
  undos: Record<number, NotedUndo>;
  undoneTerms?: Terms[];
}

/** `terms` is a place in `undoneTerms`. */
export type NotedOwner = Omit<OwnerTerms, 'terms'> & { terms: number };

export interface NotedUndo {
  id: string;
  operation: Omit<Operation, 'key' | 'tenant' | 'cost'> & {
    key?: NotedOwner;
    tenant: NotedOwner;
    cost: [string, number][];
  };
  atMs: number;
  outcome: number[];
}

/** Gives each distinct item a reference, calling `add` for a new one. */
function references<Item>(add: (item: Item) => number): (item: Item) => number {
  const known = new Map<Item, number>();
  return (item) => {
    let reference = known.get(item);
    if (reference === undefined) known.set(item, (reference = add(item)));
    return reference;
  };
}

function undoAction({ id, operation, outcome }: Undo): object {
  const { action } = operation;
  const isDone = outcome.status === 'done';
  return {
    verb: 'undo',
    id,
    atMs: outcome.atMs,
    adjustments: effectsOf({ operation, outcome, undoId: id }).map(addressed),
    idempotencyId: isDone ? idempotencyOf(action)?.id : undefined,
    holdId: isDone && action.verb === 'reserve' ? action.hold.id : undefined,
  };
}

/** A JSON object whose `terms` are already JSON. */
function withTerms(terms: string[], rest: object): string {
  return `{"terms":[${terms.join()}],${JSON.stringify(rest).slice(1)}`;
}

class BatchWriter {
  private readonly span = { ...ALL_TIME };
  private readonly terms: Terms[] = [];
  private readonly columns: Columns = {
    actions: [],
    costs: [],
    ownerIds: [],
    ownerTerms: [],
    actionOf: [],
    costOf: [],
    tenants: [],
    keys: [],
  };
  private readonly notes: Omit<Notes, 'terms'> = {
    labels: {},
    callLogs: {},
    detachedIds: [],
    undos: {},
  };
  private readonly editedAtMs: number[] = [];
  private readonly detachedAccountIds: string[] = [];
  /** For each operation: how many detached accounts the earlier ones have. */
  private readonly detachedBefore: number[] = [];
  private readonly memos: string[] = [];
  /** By the operation's reference. */
  private readonly lookups: Record<number, object> = {};
  private readonly totals: Record<number, object> = {};
  private readonly latestOwners = new Map<string, number>();

  private readonly termsReference = references((terms: Terms) => {
    this.span.startMs = Math.max(this.span.startMs, terms.startMs);
    this.span.endMs = Math.min(this.span.endMs, terms.endMs);
    return this.terms.push(terms);
  });
  private readonly costReference = references((cost: Amounts) =>
    this.columns.costs.push(Object.fromEntries(cost)),
  );
  private readonly actionReference = references((action: object) =>
    this.columns.actions.push(action),
  );
  private readonly memoReference = references((memo: string) => this.memos.push(memo));
  private readonly undoneTermsPlace = references(
    (terms: Terms) => (this.notes.undoneTerms ??= []).push(terms) - 1,
  );

  add(operation: Operation, index: number): void {
    const { action, key, tenant, cost, labels, callLog, priced, unpriced, lookup, totals } =
      operation;
    const { columns, notes } = this;
    columns.actionOf.push(this.actionReference(this.sentAction(operation)));
    columns.costOf.push(this.costReference(cost));
    columns.tenants.push(this.ownerReference(tenant));
    columns.keys.push(key ? this.ownerReference(key) : 0);
    if (labels) notes.labels[index] = labels;
    if (unpriced || (priced && idempotencyOf(action))) {
      (notes.pricing ??= {})[index] = { priced, unpriced };
    }
    if (lookup) {
      this.lookups[index + 1] = { ...lookup, record: lookup.record && addressed(lookup.record) };
    }
    if (totals) this.totals[index + 1] = { ...totals, totals: totals.totals.map(addressed) };
    if (callLog) notes.callLogs[index] = callLog;
    const undo = undoIn(action);
    if (undo) notes.undos[index] = this.noted(undo);

    this.detachedBefore.push(this.detachedAccountIds.length);
    if (action.verb === 'refuse') return;
    if (key) this.addDetached(operation, key, 0);
    this.addDetached(operation, tenant, key?.terms.limits.length ?? 0);
  }

  finish(journals: boolean): WireBatch {
    const encoded = this.terms.map(encodeTerms);
    const { editedAtMs, memos, lookups, totals, detachedAccountIds: detachedIds } = this;
    const detachedBefore = detachedIds.length > 0 ? this.detachedBefore : [];
    const rules = withTerms(
      encoded.map((terms) => terms.rules),
      { ...this.span, editedAtMs, memos, lookups, totals, detachedIds, detachedBefore },
    );
    const notes = withTerms(
      encoded.map((terms) => terms.whole),
      this.notes,
    );
    const operations = Buffer.from(JSON.stringify(this.columns));
    return { rules, operations, notes: Buffer.from(notes), journals };
  }

  /** Labels can give one owner several sets of terms in a batch, and so several references. */
  private ownerReference({ id, terms, editedAtMs }: OwnerTerms): number {
    const { ownerIds, ownerTerms } = this.columns;
    const termsReference = this.termsReference(terms);
    const latest = this.latestOwners.get(id);
    if (latest !== undefined && ownerTerms[latest - 1] === termsReference) return latest;
    ownerTerms.push(termsReference);
    this.editedAtMs.push(editedAtMs);
    this.latestOwners.set(id, ownerIds.push(id));
    return ownerIds.length;
  }

  private noted({ id, operation, outcome }: Undo): NotedUndo {
    const { key, tenant, cost, lookup, totals, ...rest } = operation;
    const noted = (owner: OwnerTerms): NotedOwner => {
      return { ...owner, terms: this.undoneTermsPlace(owner.terms) };
    };
    return {
      id,
      operation: { key: key && noted(key), tenant: noted(tenant), cost: [...cost], ...rest },
      atMs: outcome.atMs,
      outcome: numbersOf(outcome),
    };
  }

  private sentAction(operation: Operation): object {
    const { action } = operation;
    if (action.verb === 'undo') return undoAction(action);
    if ('refund' in action && action.refund)
      return { ...action, refund: undoAction(action.refund) };
    if (idempotencyOf(action)) return { memo: this.memoReference(memoOf(operation)), ...action };
    const needsNoId = action.verb === 'reserve' && !(action.onExpiry && operation.labels);
    return needsNoId ? { ...action, reservationId: undefined } : action;
  }

  private addDetached(operation: Operation, { id, terms }: OwnerTerms, firstSlot: number): void {
    if (!encodeTerms(terms).hasDetached) return;
    terms.limits.forEach((term, place) => {
      if (!isDetached(term)) return;
      const balanceId = operation.balanceIds[firstSlot + place]!;
      this.notes.detachedIds.push(balanceId);
      this.detachedAccountIds.push(addressOf(operation.tenant.id, id, balanceId).accountId);
    });
  }
}

export function wireBatchOf(operations: Operation[]): WireBatch {
  const writer = new BatchWriter();
  operations.forEach((operation, index) => writer.add(operation, index));
  return writer.finish(operations.some(({ action }) => action.verb !== 'read'));
}
