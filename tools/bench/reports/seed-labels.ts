import type pg from 'pg';
import { idOf } from './seed';

const ACTIVE_DAYS = 5;
const METERS = ['permits', 'tokens', 'output_tokens'];

/** Its time zone is UTC. */
export const LABELLED_TENANT = idOf('ten', 96);

export interface LabelLoad {
  tenantId: string;
  users: number;
  meters: number;
}

export const LABEL_LOAD: LabelLoad = { tenantId: LABELLED_TENANT, users: 100_000, meters: 2 };

export function labelDensity({ users, meters }: LabelLoad): string {
  return `One tenant has ${users} users and three models. Each user calls on ${ACTIVE_DAYS} of the
30 days, in two quarter-hours of each, and is charged in ${meters} meters.`;
}

/** Makes the temporary table `visits`, and enters its sums as the tenant's usage. */
export async function seedVisits(client: pg.Client, load: LabelLoad): Promise<void> {
  await client.query(`
    CREATE TEMP TABLE visits AS
    SELECT start, date_bin('24 hours', start, 'epoch') AS day, n, 1 + n % 7 AS calls,
      jsonb_build_object('user', 'u_' || n, 'model', 'model-' || n % 3) AS labels,
      ('{${METERS}}'::text[])[:${load.meters}] AS meters,
      (ARRAY[1 + n % 7, 100 + n % 9000, 10 + n % 900])[:${load.meters}] AS costs
    FROM generate_series(1, ${load.users}) n, generate_series(0, ${ACTIVE_DAYS - 1}) visit,
      generate_series(1, 2) part,
      LATERAL (SELECT date_bin('15 minutes', now(), 'epoch') - interval '15 minutes'
        * (part + (n * 7919::int8 + visit * 2880 / ${ACTIVE_DAYS}) % 2878) AS start) s;
    INSERT INTO usage_deltas (tenant_id, key_id, plan_id, code, limit_name, limit_plan_id,
      plan_version, degraded, second, meter, calls, cost, demand)
    SELECT '${load.tenantId}', '', '', 'ok', '', '', 0, false, start, meter,
      sum(CASE meter WHEN 'permits' THEN calls ELSE 0 END), sum(cost), sum(cost)
    FROM visits, unnest(meters, costs) AS m (meter, cost) GROUP BY start, meter`);
}

/** Labelled usage enters both books, as it does from the journal. */
export async function seedLabels(client: pg.Client, load: LabelLoad): Promise<void> {
  await seedVisits(client, load);
  await client.query(`
    INSERT INTO label_tenants VALUES (1, '${load.tenantId}', '{${METERS.slice(1, load.meters)}}');
    INSERT INTO label_outcomes (id, tenant_no, digest, plan_version, degraded, key_id, plan_id, code,
      limit_name, limit_plan_id, meter)
    VALUES (1, 1, gen_random_uuid(), 0, false, '', '', 'ok', '', '', 'permits');
    INSERT INTO label_sets (id, used_until, digest, tenant_no, labels)
    SELECT n, max(day) + interval '24 hours', gen_random_uuid(), 1, labels FROM visits GROUP BY n, labels;
    INSERT INTO label_deltas (start, day_start, day_finish, tenant_no, outcome_id, set_id, calls, costs)
    SELECT start, day, day + interval '24 hours', 1, 1, n, calls, costs FROM visits ORDER BY start`);
}
