import { type Bucket, fullBucket } from './bucket';
import type { BucketAdjustment, BudgetAdjustment, HoldClosure } from './change';
import type { JournalRecord } from './journal';
import type { Tally } from './tally';

/** Whether a record's cost was charged, as opposed to refused, held or charged before. */
export function isCharged({ verb, outcome }: Pick<JournalRecord, 'verb' | 'outcome'>): boolean {
  return outcome.status === 'done' && (verb === 'check' || verb === 'charge' || verb === 'settle');
}

/** What a record did to balances, as adjustments that do it again where it is missing. */
export function effectsOf(record: JournalRecord): (BucketAdjustment | BudgetAdjustment)[] {
  if (!isCharged(record)) return [];
  const { tenantId, keyId, cost, outcome, voided } = record;
  const effects: (BucketAdjustment | BudgetAdjustment)[] = [];
  for (const { owner, term, balance, exceeded } of outcome.readings) {
    const amount = (cost.get(term.meter) ?? 0) * (voided ? -1 : 1);
    if (amount === 0) continue;
    const ownerId = owner === 'key' ? keyId! : tenantId;
    const { balanceId } = term;
    if (term.kind === 'budget') {
      const periodEndMs = (balance as Tally).endMs;
      effects.push({
        kind: 'budget',
        tenantId,
        ownerId,
        balanceId,
        periodEndMs,
        used: amount,
        granted: 0,
      });
    } else if (term.kind === 'bucket' && !exceeded) {
      const initial = fullBucket(term, (balance as Bucket).atMs);
      effects.push({ kind: 'bucket', tenantId, ownerId, balanceId, permits: -amount, initial });
    }
  }
  return effects;
}

export function closureOf({
  verb,
  tenantId,
  details,
  outcome,
}: JournalRecord): HoldClosure | undefined {
  if (outcome.status !== 'done' || (verb !== 'settle' && verb !== 'release')) return undefined;
  const state = verb === 'settle' ? 'settled' : 'released';
  return {
    kind: 'close',
    tenantId,
    hold: details!.hold!,
    state,
    fingerprint: details!.fingerprint,
  };
}
