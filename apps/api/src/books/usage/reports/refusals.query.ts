import type { OwnerKind, Refusal } from '@weir/contracts';
import type pg from 'pg';
import { rowsOf, sql } from '../../../platform/postgres/sql';
import { withMatchingFacts } from '../../labels/label-facts.sql';
import { EXPIRED, PRICE_MISSING, SHADOW_PREFIX, TENANT_PREFIX } from '../dimensions';
import type { Coverage } from './coverage';

const MAX_REFUSAL_ROWS = 1000;

interface RefusalRow extends Pick<
  Refusal,
  'code' | 'planId' | 'planName' | 'planVersion' | 'count'
> {
  limit: string;
  overflow: boolean;
  firstAt: Date;
  lastAt: Date;
}

function ownerOf(limit: string): OwnerKind | null {
  if (limit === '') return null;
  return limit.startsWith(TENANT_PREFIX) ? 'tenant' : 'key';
}

export async function readRefusals(
  client: pg.ClientBase,
  coverage: Coverage,
): Promise<{ items: Refusal[]; hasOverflow: boolean }> {
  // By label, only the quarter-hour or day of a call is known.
  const lastAt = coverage.labels
    ? sql`greatest(finish, start + interval '15 minutes')`
    : sql`last_at`;
  const rows = await rowsOf<RefusalRow>(
    client,
    sql`${withMatchingFacts(coverage, 'platform', coverage.labels ? 'quarter' : 'day')}
      SELECT overflow, code, limit_name AS "limit", nullif(limit_plan_id, '') AS "planId",
        (SELECT name FROM plans WHERE id = limit_plan_id) AS "planName",
        nullif(plan_version, 0) AS "planVersion", sum(calls)::float8 AS count,
        min(first_at) AS "firstAt", max(${lastAt}) AS "lastAt"
      FROM matching_facts WHERE code NOT IN ('ok', ${EXPIRED}, ${PRICE_MISSING})
      GROUP BY overflow, code, limit_name, limit_plan_id, plan_version
      HAVING sum(calls) > 0
      ORDER BY count DESC, code, limit_name, limit_plan_id, plan_version LIMIT ${MAX_REFUSAL_ROWS}`,
  );
  const items = rows
    .filter(({ overflow }) => !overflow)
    .map(({ overflow: _, code, limit, firstAt, lastAt, ...rest }) => ({
      code: code.replace(SHADOW_PREFIX, ''),
      limitName: limit.replace(TENANT_PREFIX, '') || null,
      owner: ownerOf(limit),
      shadow: code.startsWith(SHADOW_PREFIX),
      ...rest,
      firstAt: firstAt.toISOString(),
      lastAt: lastAt.toISOString(),
    }));
  return { items, hasOverflow: items.length < rows.length };
}
