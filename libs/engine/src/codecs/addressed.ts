import { addressOf, isGrantBalance, restartMsOf, sourceOf } from '../rules/balance-id';
import type { Adjustment } from '../rules/change';

/** An adjustment as the Lua takes it: with its balance's address, and no text of a user's. */
export function addressed(adjustment: Adjustment): object {
  if (adjustment.kind === 'key' || adjustment.kind === 'hold') {
    return {
      ...adjustment,
      keyId: undefined,
      cost: undefined,
      labels: undefined,
      charge: undefined,
    };
  }
  const { kind, tenantId, ownerId } = adjustment;
  const { accountId, balanceId } = addressOf(tenantId, ownerId, adjustment.balanceId ?? '');
  if (kind === 'forget') return { kind, accountId };
  const sourceId = balanceId === '' ? sourceOf(adjustment) : undefined;
  if (kind === 'bucket') {
    return {
      kind,
      accountId,
      balanceId,
      sourceId,
      permits: adjustment.permits,
      initial: adjustment.initial,
    };
  }
  const { periodEndMs, used, granted, carry } = adjustment;
  const isGrant = isGrantBalance(adjustment) || undefined;
  const period = { periodEndMs, restartMs: restartMsOf(adjustment.balanceId) || undefined, carry };
  return { kind, accountId, balanceId, sourceId, isGrant, ...period, used, granted };
}
