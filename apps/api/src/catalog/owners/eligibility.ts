import { DAY_MS, type DecisionCode } from '@weir/contracts';
import type { PlanRow, TenantRow } from './lookup-query';
import type { Prices } from '@weir/engine';
import { anyGrants, commonScopes } from './scopes';
import type { Subject } from './subject';

/** How long a deleted key or tenant can still be charged, and its reservations extended. */
const CHARGEABLE_MS = 7 * DAY_MS;
/** How long its balances are kept: until a reservation extended at the last can no longer be settled. */
export const DELETED_BALANCES_KEPT_MS = CHARGEABLE_MS + 3 * DAY_MS;

export function isChargeable({ key, tenant }: Subject, nowMs: number): boolean {
  return nowMs < (key?.deletedAtMs ?? tenant.deletedAtMs ?? Infinity) + CHARGEABLE_MS;
}

export function isDeleted({ key, tenant }: Pick<Subject, 'key' | 'tenant'>): boolean {
  return tenant.deleted || key?.deleted === true;
}

/** The tenant's own setting, or else that of its plan in force. */
function tenantSetting<Name extends keyof TenantRow & keyof PlanRow>(
  { tenant, tenantOwner, tenantPlans }: Subject,
  name: Name,
  nowMs: number,
): TenantRow[Name] | PlanRow[Name] | undefined {
  const plan = tenantOwner.limits.takenOverAtMs(nowMs) ? tenantPlans.nextPlan : tenantPlans.plan;
  return tenant[name] ?? plan?.[name];
}

export function callLogDaysOf(subject: Subject, nowMs: number): number | null | undefined {
  return tenantSetting(subject, 'callLogDays', nowMs);
}

/** The key's scopes, as far as its tenant's ceiling allows them. Null if that leaves none. */
export function scopesInForce(subject: Subject, nowMs: number): string[] | null {
  const { key } = subject;
  if (!key?.scopes) return null;
  const ceiling = tenantSetting(subject, 'allowedScopes', nowMs);
  if (!ceiling) return key.scopes;
  const scopes = commonScopes(key.scopes, ceiling);
  return scopes.length > 0 ? scopes : null;
}

export function pricesInForce(subject: Subject, nowMs: number): Prices | undefined {
  const { prices, nextPrices, tenantOwner } = subject;
  return prices !== nextPrices && tenantOwner.limits.takenOverAtMs(nowMs) ? nextPrices : prices;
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
  return anyGrants(scopesInForce(subject, nowMs) ?? [], scope) ? undefined : 'scope_missing';
}
