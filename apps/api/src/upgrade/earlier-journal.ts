// Journal entries of versions 1 and 2, read as today's records. In both, references count from 1,
// and 0 is none.
import type { Labels } from '@weir/contracts';
import {
  fingerprintOf,
  idempotencyOf,
  type JournalRecord,
  type Operation,
  type OwnerTerms,
  recordIdOf,
  SETTLE_WINDOW_MS,
} from '@weir/engine';
import type { StoredEntry } from '../sync/journal/journal-store';
import { type EarlierOutcome, Version1Outcomes, Version2Outcomes } from './earlier-outcomes';
import type { EarlierAction, EarlierIdempotency, EarlierTerms } from './earlier-shapes';

export interface EarlierEntry extends StoredEntry {
  /** Names and values in turn. */
  fields: Buffer[];
}

interface EarlierRun {
  operation: Operation;
  outcome: EarlierOutcome;
  /** It rolls back an earlier run, of which it is a copy. */
  isUndo?: boolean;
}

interface Columns {
  costs: Record<string, number>[];
  ownerIds: string[];
  ownerTerms: number[];
  tenants: number[];
  keys: number[];
  costOf: number[];
}

interface Version1Details {
  once?: EarlierIdempotency;
  ticket?: string;
  undo?: { atMs: number; outcome: string; onceId?: string; holdId?: string };
}

interface Version1Batch extends Columns {
  terms: EarlierTerms[];
  verbs: EarlierAction['verb'][];
  details: Version1Details[];
  detailsOf: number[];
}

interface Version2Columns extends Columns {
  actions: (EarlierAction | { verb: 'undo' })[];
  actionOf: number[];
}

interface Version2Notes {
  terms: EarlierTerms[];
  labels: Record<number, Labels>;
  detachedIds: string[];
  /** Each operation's cost is a list of entries. */
  undos: Record<number, Omit<EarlierRun, 'isUndo'>>;
}

function partiesAt(
  index: number,
  { ownerIds, ownerTerms, keys, tenants, costs, costOf }: Columns,
  terms: EarlierTerms[],
): Pick<Operation, 'key' | 'tenant' | 'cost'> {
  const ownerAt = (reference: number): OwnerTerms => ({
    id: ownerIds[reference - 1]!,
    terms: terms[ownerTerms[reference - 1]! - 1]!,
    editedAtMs: 0,
  });
  return {
    key: keys[index] ? ownerAt(keys[index]) : undefined,
    tenant: ownerAt(tenants[index]!),
    cost: new Map(Object.entries(costs[costOf[index]! - 1]!)),
  };
}

/** In version 1 every limit was charged its meter's whole cost, save a shadow bucket that was over. */
function withCharges(outcome: EarlierOutcome, { action, cost }: Operation): EarlierOutcome {
  if (outcome.status === 'done' && ['check', 'charge', 'settle'].includes(action.verb)) {
    for (const reading of outcome.readings) {
      const { kind, meter } = reading.term;
      const pays = kind === 'budget' || (kind === 'bucket' && !reading.exceeded);
      if (pays) reading.charged = cost.get(meter) ?? 0;
    }
  }
  return outcome;
}

function version1Runs(batch: Version1Batch, reader: Version1Outcomes): EarlierRun[] {
  return batch.verbs.flatMap((verb, index): EarlierRun[] => {
    const { key, tenant, cost } = partiesAt(index, batch, batch.terms);
    const { undo, once, ticket, ...details } = batch.details[batch.detailsOf[index]! - 1] ?? {};
    const action: object = { verb, ...details, idempotency: once, reservationId: ticket };
    const terms = [...(key?.terms.limits ?? []), ...tenant.terms.limits];
    const balanceIds = terms.map(({ balanceId }) => balanceId);
    const operation = {
      action: action as EarlierAction,
      key,
      tenant,
      balanceIds,
      cost,
      labels: undefined,
    };
    const outcome = reader.next(key?.terms, tenant.terms);
    if (!undo) return [{ operation, outcome: withCharges(outcome, operation) }];
    if (outcome.status !== 'done') return [];

    // An undo names the key and the hold of what it rolls back, and no more.
    const { atMs, onceId, holdId } = undo;
    Object.assign(action, {
      idempotency: onceId && { id: onceId, fingerprint: fingerprintOf(cost), keepMs: 0 },
      ...(holdId && { hold: { id: holdId, settleByMs: atMs + SETTLE_WINDOW_MS } }),
    });
    const undone = new Version1Outcomes(Buffer.from(undo.outcome, 'base64'), atMs);
    const first = undone.next(key?.terms, tenant.terms);
    return [{ operation, outcome: withCharges(first, operation), isUndo: true }];
  });
}

function version2Runs(
  columns: Version2Columns,
  notes: Version2Notes,
  reader: Version2Outcomes,
): EarlierRun[] {
  let detached = 0;
  return columns.actionOf.flatMap((reference, index): EarlierRun[] => {
    const action = columns.actions[reference - 1]!;
    const { key, tenant, cost } = partiesAt(index, columns, notes.terms);
    if (action.verb === 'undo') {
      if (reader.next(key?.terms, tenant.terms).status !== 'done') return [];
      const { operation, outcome } = notes.undos[index]!;
      return [
        { operation: { ...operation, cost: new Map(operation.cost) }, outcome, isUndo: true },
      ];
    }

    const terms =
      action.verb === 'refuse' ? [] : [...(key?.terms.limits ?? []), ...tenant.terms.limits];
    const balanceIds = terms.map(({ per, isGrant, balanceId }) =>
      per || isGrant ? notes.detachedIds[detached++]! : balanceId,
    );
    const operation = { action, key, tenant, balanceIds, cost, labels: notes.labels[index] };
    const runs: EarlierRun[] = [];
    for (
      let left = (('count' in action) && action.count) || 1;
      left > 0;
      left -= runs.at(-1)!.outcome.count
    ) {
      runs.push({ operation, outcome: reader.next(key?.terms, tenant.terms) });
    }
    return runs;
  });
}

function runsIn([, version, , header, , batch, , fourth, , fifth]: Buffer[]): EarlierRun[] {
  const atMs = header!.readDoubleLE(0);
  if (Number.isNaN(new Date(atMs).getTime())) throw new Error('Its time is no time');
  const reader =
    String(version) === '1'
      ? new Version1Outcomes(fourth!, atMs)
      : new Version2Outcomes(fifth!, atMs);
  const runs =
    reader instanceof Version1Outcomes
      ? version1Runs(JSON.parse(String(batch)), reader)
      : version2Runs(JSON.parse(String(batch)), JSON.parse(String(fourth)), reader);
  if (!reader.isAtEnd) throw new Error('Its outcomes do not match its operations');
  return runs;
}

function recordsOf(
  { operation, outcome }: EarlierRun,
  undoId: string | undefined,
): JournalRecord[] {
  const { action } = operation;
  const { status, count } = outcome;
  // No engine refuses for this any more, but reports count the calls that it refused.
  if (status === 'too_many_records') {
    if (action.verb === 'charge') return [];
    const refusal = { ...operation, action: { verb: 'refuse', code: status, count } as const };
    return [
      { operation: refusal, outcome: { ...outcome, status: 'refused', readings: [] }, undoId },
    ];
  }
  const earlier = idempotencyOf(action);
  const keyed = earlier
    ? { ...action, idempotency: { ...earlier, id: recordIdOf(earlier.id) } }
    : action;
  return [{ operation: { ...operation, action: keyed }, outcome: { ...outcome, status }, undoId }];
}

/** Throws if the entry is damaged. */
export function earlierRecordsIn({ shard, epoch, seq, fields }: EarlierEntry): JournalRecord[] {
  return runsIn(fields).flatMap((run, index) =>
    recordsOf(run, run.isUndo ? recordIdOf(`undo:${shard}:${epoch}-${seq}:${index}`) : undefined),
  );
}
