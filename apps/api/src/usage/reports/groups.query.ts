import type { UsageQuery } from '@weir/contracts';
import type pg from 'pg';
import type { Level } from '../storage/grains';
import { rowsOf, type Sql, sql } from '../storage/sql';
import { withFacts } from './facts.sql';
import { type Cell, CELLS } from './tally';
import type { Coverage } from './tiling';

export type GroupBy = NonNullable<UsageQuery['groupBy']>;

export interface GroupRow {
  id: string | null;
  name: string | null;
  cells: Cell[];
  /** These five are null unless the group belongs to one tenant. */
  tenantId: string | null;
  tenantName: string | null;
  externalId: string | null;
  from: Date | null;
  to: Date | null;
}

const GROUPINGS: Record<GroupBy, { detail: Level; id: Sql; name: Sql }> = {
  tenant: { detail: 'tenant', id: sql`tenant_id`, name: sql`t.name` },
  key: { detail: 'key', id: sql`key_id`, name: sql`(SELECT name FROM keys WHERE id = g.id)` },
  plan: {
    detail: 'platform',
    id: sql`plan_id`,
    name: sql`(SELECT name FROM plans WHERE id = g.id)`,
  },
  limit: { detail: 'platform', id: sql`limit_name`, name: sql`nullif(g.id, '')` },
  code: { detail: 'platform', id: sql`code`, name: sql`g.id` },
};

export function readGroups(
  client: pg.ClientBase,
  coverage: Coverage,
  groupBy: GroupBy,
  { sort, top }: UsageQuery,
): Promise<GroupRow[]> {
  const { detail, id, name } = GROUPINGS[groupBy];
  const tenant = detail === 'platform' ? sql`NULL::text` : sql`tenant_id`;
  const order = sort === 'rejected' ? sql`rejected DESC, total DESC` : sql`total DESC`;
  return rowsOf<GroupRow>(
    client,
    sql`${withFacts(coverage, detail, 'day')}, sums AS (
        SELECT ${id} AS id, ${tenant} AS tenant_id, code, meter, degraded,
          sum(calls) AS calls, sum(cost) AS cost
        FROM facts GROUP BY 1, 2, code, meter, degraded
      ), groups AS (
        SELECT id, tenant_id, ${CELLS} AS cells,
          coalesce(sum(calls) FILTER (WHERE code NOT LIKE 'shadow:%'), 0) AS total,
          coalesce(sum(calls) FILTER (WHERE code NOT LIKE 'shadow:%' AND code <> 'ok'), 0) AS rejected
        FROM sums WHERE calls <> 0 OR cost <> 0 GROUP BY id, tenant_id
        ORDER BY ${order}, id, tenant_id LIMIT ${top ?? null}
      )
      SELECT nullif(g.id, '') AS id, ${name} AS name, cells, t.id AS "tenantId",
        t.name AS "tenantName", t.external_id AS "externalId",
        window_start AS "from", window_finish AS "to"
      FROM groups g LEFT JOIN windows USING (tenant_id) LEFT JOIN tenants t ON t.id = g.tenant_id
      ORDER BY ${order}, g.id, g.tenant_id`,
  );
}
