import { repeatOf } from './codecs/outcome-codec';
import type { Amounts } from './rules/amounts';
import { type HoldRecord, recordIdOf } from './rules/call-record';
import { chainsOf, type HoldChange, type Operation, type Reading } from './rules/operation';
import type { Terms } from './rules/terms';

/** What is left of each meter of `amounts` after taking `less`. */
function excessOf(amounts: Amounts, less: Amounts): Amounts {
  return new Map(
    [...amounts].map(([meter, amount]) => [meter, Math.max(0, amount - (less.get(meter) ?? 0))]),
  );
}

/** In each chain, the budget that paid last is refunded first. */
function refundsOf(readings: Reading[], refunded: Amounts, keepsBuckets: boolean): Reading[] {
  return chainsOf(readings).flatMap((chain) => {
    const { kind, meter } = chain[0]!.term;
    let left = keepsBuckets && kind === 'bucket' ? 0 : (refunded.get(meter) ?? 0);
    const refunds = chain.toReversed().map((reading) => {
      const charged = Math.max(0, Math.min(left, reading.charged));
      left -= charged;
      return { ...reading, charged };
    });
    return refunds.reverse();
  });
}

/**
 * Turns the closing of a hold that was charged at its expiry into a correction of that charge. What
 * was too much is refunded to the balances that paid, as of then, and what was too little is charged
 * now. Under other labels all of it moves.
 */
export function correctionOf(closing: Operation, hold: HoldRecord): Operation {
  const action = closing.action as HoldChange;
  const { charge } = hold;
  if (!charge || action.verb === 'extend') return closing;
  const charged = new Map(Object.entries(charge.cost));
  const isRelabelled = action.verb === 'settle' && action.labels !== undefined;
  const refunded = isRelabelled ? charged : excessOf(charged, closing.cost);

  const [keyTerms, tenantTerms] = JSON.parse(charge.memo) as [Terms | null, Terms];
  const first = repeatOf(charge);
  const operation: Operation = {
    action: { verb: 'settle', hold: action.hold, reserved: {}, fingerprint: '' },
    key: keyTerms ? { id: hold.keyId!, terms: keyTerms, editedAtMs: 0 } : undefined,
    tenant: { id: hold.tenantId, terms: tenantTerms, editedAtMs: 0 },
    balanceIds: charge.balanceIds,
    cost: refunded,
    labels: hold.labels,
    callLog: charge.callLog,
  };
  const outcome = {
    ...first,
    status: 'done' as const,
    readings: refundsOf(
      first.readings,
      refunded,
      'keepBuckets' in action && Boolean(action.keepBuckets),
    ),
  };
  const refund = { verb: 'undo', id: recordIdOf(`refund:${hold.id}`), operation, outcome } as const;
  const cost = isRelabelled ? closing.cost : excessOf(closing.cost, charged);
  // A call is counted as unpriced only once.
  const unpriced = hold.unpricedSoFar ? undefined : closing.unpriced;
  const held = new Map(Object.entries(action.reserved));
  const admitted = Object.fromEntries(excessOf(held, excessOf(charged, refunded)));
  return { ...closing, action: { ...action, reserved: {}, admitted, refund }, cost, unpriced };
}
