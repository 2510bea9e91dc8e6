import type pg from 'pg';

export const TENANTS = 10_000;
export const KEYS = 1_000_000;

const id = (prefix: string, number: string): string =>
  `'${prefix}_' || lpad((${number})::text, 20, '0')`;
const monthly = (amount: string): string => `jsonb_build_array(jsonb_build_object(
  'name', 'monthly', 'kind', 'budget', 'meter', 'permits', 'mode', 'enforce',
  'whenUnnamed', 'require', 'period', 'month', 'amount', ${amount}))`;

/** Tenants that each had usage on 28 days of a month that ended four days ago or less, and rolls over. */
export async function seedEndedMonths(client: pg.Client): Promise<void> {
  await client.query(`
    UPDATE installation SET statements_since = now() - interval '1 year';
    CREATE TEMP TABLE month AS
    SELECT finish - interval '1 month' AS start, date_part('day', finish)::int AS billing_day
    FROM generate_series(1, 4) ago, LATERAL (
      SELECT date_trunc('day', now(), 'UTC') - ago * interval '24 hours' AS finish) f
    WHERE date_part('day', finish) <= 28 ORDER BY ago LIMIT 1;
    INSERT INTO usage_days (start, finish, calls, cost, level, tenant_id, key_id, plan_id, code,
      limit_name, limit_plan_id, plan_version, degraded, meter)
    SELECT start + day * interval '24 hours', start + (day + 1) * interval '24 hours', 10, 10,
      'tenant', ${id('ten', 'n')}, '', '', 'ok', '', '', 0, false, 'permits'
    FROM month, generate_series(0, 27) day, generate_series(0, ${TENANTS - 1}) n;
    INSERT INTO month_sums (tenant_id, month_start, budget, meter, amount)
    SELECT ${id('ten', 'n')}, start, budget, 'permits', 280
    FROM month, generate_series(0, ${TENANTS - 1}) n, unnest(ARRAY['', 'monthly']) budget;
    INSERT INTO budget_totals (tenant_id, owner_id, balance_id, period_end, used, granted,
      created_at, updated_at)
    SELECT ${id('ten', 'n')}, ${id('ten', 'n')}, 'monthly:permits:month',
      date_part('epoch', start + interval '1 month')::int8 * 1000, 280, 0, start, start
    FROM month, generate_series(0, ${TENANTS - 1}) n;
    INSERT INTO tenants (id, name, time_zone, billing_day, calendar, status, on_outage, limits,
      limits_edited_at, metadata, created_at, updated_at)
    SELECT ${id('ten', 'n')}, 'Tenant ' || n, 'UTC', billing_day,
      json_build_array(json_build_object('timeZone', 'UTC', 'billingDay', billing_day, 'sinceMs', 0)),
      'active', 'deny', jsonb_set(${monthly('1000')}, '{0,rollover}', '{"max": 1500}'),
      start, '{}', start, start
    FROM month, generate_series(0, ${TENANTS - 1}) n;
    ANALYZE`);
}

/**
 * Keys that have each used up to 99% of a budget. One in ten is on a plan with a hundred times the
 * amount, and one in a thousand has an amount of its own.
 */
export async function seedKeys(client: pg.Client): Promise<void> {
  await client.query(`SET session_replication_role = replica;
    INSERT INTO plans (id, name, limits, limits_edited_at, created_at, updated_at)
    SELECT ${id('plan', 'n')}, 'Plan ' || n, ${monthly('10000 * (1 + 99 * n)')}, now(), now(), now()
    FROM generate_series(0, 1) n;
    INSERT INTO keys (id, tenant_id, name, hint, plan_id, limits, limits_edited_at, scopes,
      metadata, status, created_at, updated_at)
    SELECT ${id('key', 'n')}, ${id('ten', `n / ${KEYS / TENANTS}`)}, 'Service ' || n, 'wk_abcd',
      ${id('plan', '(n % 10 = 0)::int')},
      CASE WHEN n % 1000 = 1 THEN ${monthly('10000 + n')} ELSE '[]' END,
      now(), '{}', '{}', 'active', now(), now()
    FROM generate_series(0, ${KEYS - 1}) n;
    INSERT INTO budget_totals (tenant_id, owner_id, balance_id, period_end, used, granted,
      created_at, updated_at)
    SELECT ${id('ten', `n / ${KEYS / TENANTS}`)}, ${id('key', 'n')}, 'monthly:permits:month',
      date_part('epoch', now() + interval '10 days')::int8 * 1000,
      n::int8 * 7919 % 9901 * CASE WHEN n % 10 = 0 THEN 100 ELSE 1 END, 0,
      now() - interval '20 days', now()
    FROM generate_series(0, ${KEYS - 1}) n`);
  await client.query('VACUUM ANALYZE keys, budget_totals');
}
