import { effectiveLimits, type Limit } from '@weir/contracts';
import type { Span } from '@weir/engine';
import type { Transaction } from '../../platform/postgres/database';
import { raw, type Sql, sql, times } from '../../platform/postgres/sql';

/** A time in which an owner had one plan and one set of limits of its own. */
export interface Tenure extends Span {
  plan: { planId: string; externalId?: string; name: string } | null;
  /** Those in force at its end. */
  limits: Limit[];
}

type TenureRow = Tenure & { place: number; planLimits: Limit[] | null; replacedLinks: string[] };

/** As they are stored, and as the next plan has them or will. */
const latestTenures = (table: string): Sql => sql`
  SELECT limits_edited_at, next_plan_at, plan_id, limits, replaced_links FROM ${raw(table)} WHERE id = asked.owner_id
  UNION ALL SELECT next_plan_at, NULL, next_plan_id, limits, replaced_links FROM ${raw(table)}
  WHERE id = asked.owner_id AND next_plan_at IS NOT NULL`;

/** For each owner and span, its tenures within that span, oldest first. */
export async function readTenures(
  tx: Transaction,
  asked: (Span & { ownerId: string })[],
): Promise<Tenure[][]> {
  const rows = await tx.$queryRaw<TenureRow[]>(sql`
    SELECT place::int - 1 AS place, held.limits, replaced_links AS "replacedLinks",
      (extract(epoch FROM within.start) * 1000)::float8 AS "startMs",
      (extract(epoch FROM within.finish) * 1000)::float8 AS "endMs",
      CASE WHEN plans.id IS NOT NULL THEN json_strip_nulls(json_build_object(
        'planId', plans.id, 'externalId', external_id, 'name', name)) END AS plan,
      coalesce((SELECT limits FROM plan_versions WHERE plan_id = plans.id
        AND created_at < within.finish ORDER BY version DESC LIMIT 1), plans.limits) AS "planLimits"
    FROM unnest(
      ${asked.map(({ ownerId }) => ownerId)}::text[],
      ${times(asked.map(({ startMs }) => startMs))},
      ${times(asked.map(({ endMs }) => endMs))}
    ) WITH ORDINALITY AS asked (owner_id, start, finish, place)
    CROSS JOIN LATERAL (
      SELECT since, until, plan_id, limits, replaced_links FROM former_limits
      WHERE owner_id = asked.owner_id AND until > asked.start
      UNION ALL ${latestTenures('tenants')} UNION ALL ${latestTenures('keys')}) held
    CROSS JOIN LATERAL (
      SELECT greatest(since, asked.start) AS start, least(until, asked.finish) AS finish) within
    LEFT JOIN plans ON plans.id = held.plan_id
    WHERE within.start < within.finish ORDER BY within.start`);
  const tenures = asked.map((): Tenure[] => []);
  for (const { place, planLimits, limits, replacedLinks, ...tenure } of rows) {
    tenures[place]!.push({
      ...tenure,
      limits: effectiveLimits(planLimits ?? [], limits, replacedLinks),
    });
  }
  return tenures;
}

/** When an owner came to its stored plan from another, or 0 if it never had another. */
export async function lastPlanChangeMs(
  tx: Transaction,
  { id, planId }: { id: string; planId: string | null },
): Promise<number> {
  const [last] = await tx.$queryRaw<{ at: Date | null }[]>`
    SELECT max(until) AS at FROM former_limits
    WHERE owner_id = ${id} AND plan_id IS DISTINCT FROM ${planId}::text`;
  return last!.at?.getTime() ?? 0;
}
