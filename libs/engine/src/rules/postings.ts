import type { Labels, OwnerKind } from '@weir/contracts';
import { NO_AMOUNTS } from './amounts';
import { choosingLabels } from './balance-id';
import { type Bucket, fullBucket } from './bucket';
import { recordIdOf } from './call-record';
import type { BalanceReference, BucketAdjustment, BudgetAdjustment } from './change';
import type { JournalRecord } from './journal';
import { isPostponed, type Operation, ownerOf, type Status } from './operation';
import type { Tally } from './tally';
import { type BudgetTerm, NO_TERMS, type Term } from './terms';

const UNDONE_VERBS = ['check', 'reserve', 'charge', 'refuse'];
const DECIDED_BEFORE: Status[] = ['repeated', 'idempotency_conflict'];

/** What one budget paid of one operation. */
export interface Posting {
  owner: OwnerKind;
  ownerId: string;
  term: BudgetTerm;
  balanceId: string;
  periodEndMs: number;
  /** Negative when it is rolled back. */
  amount: number;
  /** For one of the operations. Exact sums start from this, as `amount` may be rounded. */
  each: number;
}

/** The balances that an operation meets, or those of one kind. */
export function balancesOf(operation: Operation, kind?: Term['kind']): BalanceReference[] {
  const { key, tenant, balanceIds } = operation;
  const keyTerms = key?.terms.limits ?? [];
  const terms = [...keyTerms, ...tenant.terms.limits];
  return balanceIds.flatMap((balanceId, slot) => {
    const ownerId = slot < keyTerms.length ? key!.id : tenant.id;
    return !kind || terms[slot]!.kind === kind ? { tenantId: tenant.id, ownerId, balanceId } : [];
  });
}

export function postingsOf({ operation, outcome, undoId }: JournalRecord): Posting[] {
  const postings: Posting[] = [];
  if (outcome.status !== 'done') return postings;
  outcome.readings.forEach(({ owner, term, balance, charged }, index) => {
    if (charged === 0 || term.kind !== 'budget') return;
    postings.push({
      owner,
      ownerId: ownerOf(operation, owner).id,
      term,
      balanceId: operation.balanceIds[index]!,
      periodEndMs: (balance as Tally).endMs,
      amount: charged * (undoId ? -outcome.count : outcome.count),
      each: charged,
    });
  });
  return postings;
}

/** A posting as an adjustment that makes it again. */
export function adjustmentOf(
  tenantId: string,
  { ownerId, term, balanceId, periodEndMs, amount }: Posting,
  labels: Labels | undefined,
): BudgetAdjustment {
  return {
    kind: 'budget',
    tenantId,
    ownerId,
    balanceId,
    periodEndMs,
    used: amount,
    granted: 0,
    labels: term.per && choosingLabels(term.per, labels),
    carry: term.carry,
  };
}

/** What a record did to balances, as adjustments that do it again where it is missing. */
export function effectsOf(record: JournalRecord): (BucketAdjustment | BudgetAdjustment)[] {
  const { operation, outcome, undoId } = record;
  if (outcome.status !== 'done') return [];
  const tenantId = operation.tenant.id;
  if (operation.action.verb === 'withdraw') {
    return postingsOf(record).map(({ ownerId, balanceId, periodEndMs, amount }) => {
      return {
        kind: 'budget',
        tenantId,
        ownerId,
        balanceId,
        periodEndMs,
        used: 0,
        granted: -amount,
      };
    });
  }
  const buckets = outcome.readings.flatMap((reading, index): BucketAdjustment[] => {
    const { owner, term, balance, charged } = reading;
    if (charged === 0 || term.kind !== 'bucket') return [];
    const ownerId = ownerOf(operation, owner).id;
    const balanceId = operation.balanceIds[index]!;
    const initial = fullBucket(term, (balance as Bucket).atMs);
    const permits = charged * (undoId ? outcome.count : -outcome.count);
    return [{ kind: 'bucket', tenantId, ownerId, balanceId, permits, initial }];
  });
  const budgets = postingsOf(record).map((paid) => adjustmentOf(tenantId, paid, operation.labels));
  return [...buckets, ...budgets];
}

/**
 * The operations that roll back a batch, named after it. Settling, releasing and extending stand:
 * they are safe to repeat, and the cost was real.
 */
export function undosOf(records: JournalRecord[], batchName: string): Operation[] {
  return records.flatMap(({ operation, outcome, undoId }, index): Operation[] => {
    if (undoId || !UNDONE_VERBS.includes(operation.action.verb)) return [];
    if (DECIDED_BEFORE.includes(outcome.status) || isPostponed(outcome.status)) return [];
    const id = recordIdOf(`undo:${batchName}:${index}`);
    return [
      {
        action: { verb: 'undo', id, operation, outcome: { ...outcome, rest: undefined } },
        key: undefined,
        tenant: { id: operation.tenant.id, terms: NO_TERMS, editedAtMs: 0 },
        balanceIds: [],
        cost: NO_AMOUNTS,
        labels: undefined,
      },
    ];
  });
}
