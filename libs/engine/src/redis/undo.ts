import { NEVER_MS } from '../rules/calendar';
import { effectsOf } from '../rules/effects';
import { operationsOf, type Undo, type WireBatch } from './batch-codec';
import { OutcomeReader } from './outcome-codec';

/**
 * The batch that takes back one which was decided after its callers were told `unavailable`.
 * Settling, releasing and extending stand: they are safe to repeat, and the cost was real.
 */
export function undoingBatch(batch: WireBatch, outcomes: Buffer, atMs: number): WireBatch {
  const undoing: WireBatch = {
    ...batch,
    startMs: 0,
    endMs: NEVER_MS,
    details: [],
    memos: [],
    verbs: [],
    tenants: [],
    keys: [],
    costOf: [],
    detailsOf: [],
  };
  const reader = new OutcomeReader(outcomes, atMs);
  operationsOf(batch).forEach((operation, index) => {
    const start = reader.position;
    const outcome = reader.next(operation.keyTerms, operation.tenantTerms);
    const { verb, details } = operation;
    if (!['check', 'reserve', 'charge', 'refuse'].includes(verb)) return;

    const done = outcome.status === 'done';
    const undo: Undo = {
      atMs,
      outcome: outcomes.toString('base64', start, reader.position),
      adjustments: effectsOf({ ...operation, outcome, voided: true }),
      onceId: done ? details?.once?.id : undefined,
      holdId: done ? details?.hold?.id : undefined,
    };
    undoing.verbs.push(verb);
    undoing.tenants.push(batch.tenants[index]!);
    undoing.keys.push(batch.keys[index]!);
    undoing.costOf.push(batch.costOf[index]!);
    undoing.detailsOf.push(undoing.details.push({ code: details?.code, undo }));
  });
  return undoing;
}
