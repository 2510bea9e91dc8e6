import type { Span } from '@weir/engine';
import type pg from 'pg';
import { empty, quarterOf, rowsOf, type Sql, sql, time } from '../../platform/postgres/sql';
import { CELL_BYTES, PACKED_CELLS } from '../usage/storage/demand-cells';

/** Whose demand is replayed: the keys on the plan, and all calls of `wholeTenantIds`. */
export interface Cast {
  planId: string;
  tenantIds: string[];
  wholeTenantIds: string[];
}

export interface DemandRow {
  startMs: number;
  /** The key's id, or the tenant's for calls without a key. */
  subjectId: string;
  meter: string;
  cells: Buffer;
}

export interface DemandSurvey {
  subjectIds: string[];
  /** Oldest first. */
  quarters: { startMs: number; cells: number }[];
}

const SUBJECT = sql`coalesce(nullif(key_id, ''), tenant_id)`;

function demandIn({ startMs, endMs }: Span, tenantIds: string[], withDeltas: boolean): Sql {
  const deltas = sql`UNION ALL
    SELECT ${quarterOf(sql`second`)}, tenant_id, key_id, meter, ${PACKED_CELLS} FROM usage_deltas
    WHERE second >= ${time(startMs)} AND second < ${time(endMs)} AND tenant_id = ANY (${tenantIds})
    GROUP BY 1, tenant_id, key_id, meter`;
  return sql`(
    SELECT (date_part('epoch', start) * 1000) AS start_ms, tenant_id, key_id, meter, cells FROM (
      SELECT start, tenant_id, key_id, meter, cells FROM usage_demand
      WHERE start >= ${time(startMs)} AND start < ${time(endMs)} AND tenant_id = ANY (${tenantIds})
      ${withDeltas ? deltas : empty}
    ) pieces WHERE cells IS NOT NULL) demand`;
}

/** Who has demand, and how much each quarter-hour has, without reading the cells. */
export async function surveyDemand(
  client: pg.ClientBase,
  cast: Cast,
  span: Span,
): Promise<DemandSurvey> {
  const rows = await rowsOf<{ subjectId: string | null; startMs: number; cells: number }>(
    client,
    sql`SELECT ${SUBJECT} AS "subjectId", start_ms AS "startMs",
        (sum(octet_length(cells)) / ${CELL_BYTES})::float8 AS cells
      FROM ${demandIn(span, cast.tenantIds, true)}
      WHERE tenant_id = ANY (${cast.wholeTenantIds})
        OR key_id IN (SELECT id FROM keys WHERE plan_id = ${cast.planId} AND deleted_at IS NULL)
      GROUP BY GROUPING SETS ((1), (2)) ORDER BY 2`,
  );
  return {
    subjectIds: rows.flatMap(({ subjectId }) => subjectId ?? []),
    quarters: rows.filter(({ subjectId }) => subjectId === null),
  };
}

export function readDemand(
  client: pg.ClientBase,
  { tenantIds }: Cast,
  subjectIds: string[],
  span: Span,
  withDeltas: boolean,
): Promise<DemandRow[]> {
  return rowsOf<DemandRow>(
    client,
    sql`SELECT start_ms AS "startMs", ${SUBJECT} AS "subjectId", meter, cells
      FROM ${demandIn(span, tenantIds, withDeltas)} WHERE ${SUBJECT} = ANY (${subjectIds})`,
  );
}
