import type { Amounts } from '../rules/amounts';
import { NEVER_MS, type Span } from '../rules/calendar';
import type { Adjustment } from '../rules/change';
import type { JournalRecord } from '../rules/journal';
import type { Details, Operation, Owner, Verb } from '../rules/operation';
import type { Terms } from '../rules/terms';

/** Turns an operation into the taking back of an earlier one. */
export interface Undo {
  atMs: number;
  /** As the Lua packed it, in base64. */
  outcome: string;
  adjustments: Adjustment[];
  onceId?: string;
  holdId?: string;
}

export interface WireDetails extends Details {
  /** A reference into `memos`. */
  memo?: number;
  undo?: Undo;
}

/** What is needed to read a remembered outcome after the limits have changed. */
export type Memo = [keyTerms: Terms | null, tenantTerms: Terms];

/**
 * A batch as the Lua and the journal hold it. It is in columns because cjson makes a table of
 * every object. References count from 1, as Lua does, and 0 is none. Its span is the time in
 * which all its terms hold.
 */
export interface WireBatch extends Span {
  terms: Terms[];
  costs: Record<string, number>[];
  details: WireDetails[];
  /** Each a Memo in JSON, which the Lua stores unread. */
  memos: string[];
  // For each owner:
  ownerIds: string[];
  ownerTerms: number[];
  editedAtMs: number[];
  // For each operation:
  verbs: Verb[];
  tenants: number[];
  keys: number[];
  costOf: number[];
  detailsOf: number[];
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

export function wireBatchOf(operations: Operation[], nowMs: number): WireBatch {
  const batch: WireBatch = {
    startMs: 0,
    endMs: NEVER_MS,
    terms: [],
    costs: [],
    details: [],
    memos: [],
    ownerIds: [],
    ownerTerms: [],
    editedAtMs: [],
    verbs: [],
    tenants: [],
    keys: [],
    costOf: [],
    detailsOf: [],
  };
  const termsReference = references((terms: Terms) => {
    batch.startMs = Math.max(batch.startMs, terms.startMs);
    batch.endMs = Math.min(batch.endMs, terms.endMs);
    return batch.terms.push(terms);
  });
  const ownerReference = references((owner: Owner) => {
    batch.ownerTerms.push(termsReference(owner.limits.termsAt(nowMs)));
    batch.editedAtMs.push(owner.editedAtMs);
    return batch.ownerIds.push(owner.id);
  });
  const costReference = references((cost: Amounts) => batch.costs.push(Object.fromEntries(cost)));
  const memoReference = references((termsPair: string) => {
    const memo = termsPair
      .split(' ')
      .map((reference) => batch.terms[Number(reference) - 1] ?? null);
    return batch.memos.push(JSON.stringify(memo));
  });

  for (const { verb, tenant, key, cost, details } of operations) {
    const tenantReference = ownerReference(tenant);
    const keyReference = key ? ownerReference(key) : 0;
    let sent: WireDetails | undefined = details;
    if (details?.once) {
      const pair = [keyReference, tenantReference].map((owner) => batch.ownerTerms[owner - 1] ?? 0);
      sent = { ...details, memo: memoReference(pair.join(' ')) };
    }
    batch.verbs.push(verb);
    batch.tenants.push(tenantReference);
    batch.keys.push(keyReference);
    batch.costOf.push(costReference(cost));
    batch.detailsOf.push(sent ? batch.details.push(sent) : 0);
  }
  return batch;
}

/** The terms of an operation's key or tenant, by the owner's reference. */
export function termsOf(batch: WireBatch, owner: number): Terms | undefined {
  return owner === 0 ? undefined : batch.terms[batch.ownerTerms[owner - 1]! - 1];
}

export type WireOperation = Omit<JournalRecord, 'outcome' | 'voided'> & {
  details: WireDetails | undefined;
};

export function operationsOf(batch: WireBatch): WireOperation[] {
  const costs = batch.costs.map((cost) => new Map(Object.entries(cost)));
  return batch.verbs.map((verb, index) => {
    const tenant = batch.tenants[index]!;
    const key = batch.keys[index]!;
    const details = batch.detailsOf[index]!;
    return {
      verb,
      tenantId: batch.ownerIds[tenant - 1]!,
      tenantTerms: termsOf(batch, tenant)!,
      keyId: key === 0 ? undefined : batch.ownerIds[key - 1],
      keyTerms: termsOf(batch, key),
      cost: costs[batch.costOf[index]! - 1]!,
      details: details === 0 ? undefined : batch.details[details - 1],
    };
  });
}
