import type { Limit } from '@weir/contracts';
import type { ExpiringGrant, LimitSetOptions } from '@weir/engine';
import type pg from 'pg';
import { type Found, lookupQuery } from '../../catalog/owners/lookup-query';
import { referencesTo } from '../../catalog/owners/owners';
import { limitsOverTime, mayRollOver } from '../../catalog/owners/past-limits';
import { andEquals, rowsOf, sql, time } from '../../platform/postgres/sql';

/** A key or tenant, with its own limits. */
export interface OwnerRow {
  id: string;
  name: string;
  planId: string | null;
  limits: Limit[];
  replacedLinks: string[];
}
export type TenantRow = OwnerRow & { calendar: string; createdAt: Date };
export type KeyRow = OwnerRow & { tenantId: string };

const OWNER = sql`id, name, plan_id AS "planId", limits, replaced_links AS "replacedLinks"`;

/** The tenants that are on the plan or have a key on it. */
export function readTenants(
  client: pg.ClientBase,
  planId: string,
  tenantId: string | undefined,
): Promise<TenantRow[]> {
  return rowsOf<TenantRow>(
    client,
    sql`SELECT ${OWNER}, calendar::text, created_at AS "createdAt" FROM tenants
      WHERE deleted_at IS NULL ${andEquals(sql`id`, tenantId)} AND (plan_id = ${planId}
        OR id IN (SELECT tenant_id FROM keys WHERE plan_id = ${planId} AND deleted_at IS NULL))`,
  );
}

export function readKeys(client: pg.ClientBase, ids: string[]): Promise<KeyRow[]> {
  return rowsOf<KeyRow>(
    client,
    sql`SELECT ${OWNER}, tenant_id AS "tenantId" FROM keys WHERE id = ANY (${ids})`,
  );
}

export async function readPlanLimits(
  client: pg.ClientBase,
  owners: OwnerRow[],
): Promise<Map<string | null, Limit[]>> {
  const ids = [...new Set(owners.map(({ planId }) => planId))];
  const rows = await rowsOf<{ id: string; limits: Limit[] }>(
    client,
    sql`SELECT id, limits FROM plans WHERE id = ANY (${ids})`,
  );
  return new Map(rows.map(({ id, limits }) => [id, limits]));
}

/** By owner that something may roll over for: its limits by time. */
export async function readPasts(
  client: pg.ClientBase,
  ownerIds: string[],
  nowMs: number,
): Promise<Map<string, LimitSetOptions['limitsAt']>> {
  const found = (await client.query<Found>(lookupQuery(referencesTo(ownerIds), nowMs))).rows[0]!;
  const plans = new Map(found.plans.map((plan) => [plan.id, plan]));
  return new Map(
    [...found.tenants, ...found.keys].flatMap((row) => {
      const [plan, nextPlan] = [row.planId, row.nextPlanId].map((id) => plans.get(id ?? ''));
      const own = { plan, nextPlan };
      return mayRollOver(row, own) ? [[row.id, limitsOverTime(row, own)]] : [];
    }),
  );
}

/** By owner: the grants that had not expired at `fromMs`. */
export async function readGrants(
  client: pg.ClientBase,
  ownerIds: string[],
  fromMs: number,
): Promise<Map<string, ExpiringGrant[]>> {
  const rows = await rowsOf<{ id: string; grants: ExpiringGrant[] }>(
    client,
    sql`SELECT owner_id AS id, json_agg(json_build_object('balanceId', balance_id, 'amount', amount,
        'expiresAtMs', (extract(epoch FROM expires_at) * 1000)::bigint) ORDER BY position) AS grants
      FROM grants WHERE owner_id = ANY (${ownerIds}) AND expires_at > ${time(fromMs)}
        AND voided_at IS NULL
      GROUP BY owner_id`,
  );
  return new Map(rows.map(({ id, grants }) => [id, grants]));
}
