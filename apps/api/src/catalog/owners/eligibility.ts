import type { DecisionCode } from '@weir/contracts';
import type { Subject } from './subject';

export function isDeleted({ key, tenant }: Subject): boolean {
  return tenant.deleted || key?.deleted === true;
}

/** The key's scopes, as far as its tenant's ceiling allows them. Null if that leaves none. */
export function scopesInForce(
  { key, tenant, tenantPlans }: Subject,
  nowMs: number,
): string[] | null {
  if (!key?.scopes) return null;
  const plan = (tenant.nextPlanAtMs ?? Infinity) <= nowMs ? tenantPlans.nextPlan : tenantPlans.plan;
  const ceiling = tenant.allowedScopes ?? plan?.allowedScopes;
  if (!ceiling) return key.scopes;
  const scopes = key.scopes.filter((scope) => ceiling.includes(scope));
  return scopes.length > 0 ? scopes : null;
}

/** Why a subject may not be used at all, if there is a reason. */
export function refusalFor(
  subject: Subject,
  scope: string | undefined,
  nowMs: number,
): DecisionCode | undefined {
  const { key, tenant } = subject;
  if (key?.status === 'revoked') return 'key_revoked';
  if (key?.status === 'disabled') return 'key_disabled';
  if (key && key.expiresAtMs !== null && key.expiresAtMs <= nowMs) return 'key_expired';
  if (tenant.status === 'suspended') return 'tenant_suspended';
  if (scope === undefined) return undefined;
  return scopesInForce(subject, nowMs)?.includes(scope) ? undefined : 'scope_missing';
}
