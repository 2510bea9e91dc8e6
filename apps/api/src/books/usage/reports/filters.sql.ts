import type { UsageFilter } from '@weir/contracts';
import type { TenantSelection } from '../../../catalog/calendars';
import { andEquals, empty, type Sql, sql } from '../../../platform/postgres/sql';
import { EXPIRED, PRICE_MISSING, SHADOW_PREFIX, TENANT_PREFIX } from '../dimensions';

const KEY_PREFIX = 'key.';

/** Which of a range's rows count, besides by tenant and labels. */
export type RowFilter = Pick<
  UsageFilter,
  | 'keyId'
  | 'planId'
  | 'underPlanId'
  | 'code'
  | 'limit'
  | 'shadow'
  | 'limitPlanId'
  | 'fromPlanVersion'
>;

export const IS_SHADOW = sql`(code ^@ 'shadow:')`;
/** Of a row that counts calls which were allowed or refused. */
export const IS_CALL = sql`(NOT ${IS_SHADOW} AND code NOT IN (${EXPIRED}, ${PRICE_MISSING}))`;

function storedNames(limit: string): string[] {
  if (limit.startsWith(KEY_PREFIX)) return [limit.slice(KEY_PREFIX.length)];
  return limit.startsWith(TENANT_PREFIX) ? [limit] : [limit, TENANT_PREFIX + limit];
}

function given<Value>(value: Value | undefined, condition: (value: Value) => Sql): Sql {
  return value === undefined ? empty : sql`AND ${condition(value)}`;
}

/** Conditions that each start with AND, on any table of usage or refusals that is named `u`. */
export function andMatching(filter: RowFilter & TenantSelection): Sql {
  const underPlan = (planId: string): Sql =>
    sql`(u.plan_id = ${planId} OR u.tenant_id IN (SELECT id FROM tenants WHERE plan_id = ${planId}))`;
  return sql`
    ${andEquals(sql`u.tenant_id`, filter.tenantId)}
    ${filter.withNobody || filter.tenantId ? empty : sql`AND u.tenant_id <> ''`}
    ${andEquals(sql`u.key_id`, filter.keyId)}
    ${andEquals(sql`u.plan_id`, filter.planId)}
    ${andEquals(sql`u.limit_plan_id`, filter.limitPlanId)}
    ${given(filter.underPlanId, underPlan)}
    ${given(filter.fromPlanVersion, (version) => sql`u.plan_version >= ${version}`)}
    ${given(filter.code, (code) => sql`u.code IN (${code}, ${SHADOW_PREFIX + code})`)}
    ${given(filter.limit, (limit) => sql`u.limit_name = ANY (${storedNames(limit)})`)}
    ${given(filter.shadow, (shadow) => sql`${IS_SHADOW} = ${shadow}`)}`;
}

export function hasLabels(labels: Record<string, string>): Sql {
  return sql`u.labels @> ${JSON.stringify(labels)}::jsonb`;
}
