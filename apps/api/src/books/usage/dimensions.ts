import type { CallFacts, Refusal } from '@weir/engine';

export const SHADOW_PREFIX = 'shadow:';
/** Starts the name of a tenant's limit. */
export const TENANT_PREFIX = 'tenant.';
/** The code of holds that expired unsettled, which rows count in `calls`. */
export const EXPIRED = 'reservation_expired';
/** Likewise of charges and settlements that lacked a price. Their cost is under `ok`. */
export const PRICE_MISSING = 'price_missing';

/** Whose call it was and how it ended, as schema.prisma explains for usage_deltas. */
export interface Dimensions {
  tenantId: string;
  keyId: string;
  planId: string;
  code: string;
  limitName: string;
  limitPlanId: string;
  planVersion: number;
  degraded: boolean;
}

export const DIMENSION_FIELDS = [
  'tenantId',
  'keyId',
  'planId',
  'code',
  'limitName',
  'limitPlanId',
  'planVersion',
] as const;
export const DIMENSION_COLUMNS =
  'tenant_id, key_id, plan_id, code, limit_name, limit_plan_id, plan_version';
export const SENT_DIMENSIONS = `"tenantId", "keyId", "planId", code, "limitName", "limitPlanId", "planVersion"::int`;

/** With a shadow limit's refusal, how the call would have ended. */
export function dimensionsOf(facts: CallFacts, shadow?: Refusal): Dimensions {
  const { tenantId, keyId, planId, code, degraded } = facts;
  const refusal = shadow ?? facts.refusal;
  const plan = refusal ?? (code === 'ok' || code === EXPIRED ? undefined : facts);
  return {
    tenantId,
    keyId,
    planId,
    code: shadow ? SHADOW_PREFIX + shadow.code : code,
    limitName: refusal?.limitName ?? '',
    limitPlanId: plan?.planId ?? '',
    planVersion: plan?.planVersion ?? 0,
    degraded,
  };
}

/** Anyone can make such a call, and say anything in it. */
export function isFromStranger({ code, keyId }: CallFacts): boolean {
  return code === 'key_unknown' && keyId === '';
}
