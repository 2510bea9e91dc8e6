import type pg from 'pg';

export const KEYS = 100_000;
export const TENANTS = 100;
export const ACTIVE_KEYS = 10_000;
export const BUSY_KEYS = 1000;

export const DENSITY = `${KEYS} keys in ${TENANTS} tenants and 4 time zones.
${ACTIVE_KEYS} keys have 30 days of usage: in every quarter-hour of the first and the last day, which
reports read by the quarter-hour, and twice a day between, where they read one row a day.
One in ten of those has refusals too. ${BUSY_KEYS} more keys are busy for 30 s of every 10 minutes of
the last 24 hours, with 1 to 20 calls a second, in tenants that have a shared budget.`;

const shared = { meter: 'permits', mode: 'enforce', whenUnnamed: 'require' };
export const limitsOf = (capacity: number): object[] => [
  { ...shared, name: 'rate', kind: 'bucket', capacity, refill: 5, intervalMs: 1000 },
  { ...shared, name: 'monthly', kind: 'budget', amount: 1_000_000, period: 'month' },
];

export const idOf = (prefix: string, number: number): string =>
  `${prefix}_${String(number).padStart(20, '0')}`;
const id = (prefix: string, number: string): string =>
  `'${prefix}_' || lpad((${number})::text, 20, '0')`;

export const BUSY_PLAN = idOf('plan', 5);

/** Keys are numbered: the active ones, then the busy ones, which have 10 tenants to themselves. */
async function seedOwners(client: pg.Client): Promise<void> {
  await client.query(
    `INSERT INTO plans (id, name, limits, limits_edited_at, created_at, updated_at)
     SELECT ${id('plan', 'n')}, 'Plan ' || n, $1, now(), now(), now() FROM generate_series(0, 5) n`,
    [JSON.stringify(limitsOf(50))],
  );
  await client.query(
    `INSERT INTO tenants (id, name, time_zone, billing_day, calendar, status, on_outage, limits,
       limits_edited_at, metadata, created_at, updated_at)
     SELECT ${id('ten', 'n')}, 'Tenant ' || n, zone, day,
       json_build_array(json_build_object('timeZone', zone, 'billingDay', day, 'sinceMs', 0)),
       'active', 'deny', $1, now(), '{}', now(), now()
     FROM generate_series(0, ${TENANTS - 1}) n, LATERAL (SELECT 1 + n % 3 * 9 AS day,
       (ARRAY['UTC', 'America/New_York', 'Europe/Berlin', 'Asia/Kolkata'])[1 + n % 4] AS zone) c`,
    [JSON.stringify([{ ...shared, name: 'all', kind: 'budget', amount: 1e12, period: 'month' }])],
  );
  await client.query(`
    CREATE TEMP TABLE numbered AS
    SELECT n, busy, ${id('key', 'n')} AS key_id,
      ${id('ten', `CASE WHEN busy THEN n % 10 ELSE 10 + n % ${TENANTS - 10} END`)} AS tenant_id,
      ${id('plan', 'CASE WHEN busy THEN 5 ELSE n % 5 END')} AS plan_id
    FROM generate_series(0, ${KEYS - 1}) n,
      LATERAL (SELECT n BETWEEN ${ACTIVE_KEYS} AND ${ACTIVE_KEYS + BUSY_KEYS - 1} AS busy) b;
    INSERT INTO keys (id, tenant_id, name, hint, plan_id, limits, limits_edited_at, scopes,
      metadata, status, created_at, updated_at)
    SELECT key_id, tenant_id, 'Service ' || n, 'wk_' || left(md5(key_id), 4), plan_id, '[]', now(),
      '{}', '{}', 'active', now(), now() FROM numbered;
    INSERT INTO key_secrets (sha256, key_id)
    SELECT encode(sha256(('wk_secret_' || n)::bytea), 'hex'), key_id FROM numbered;
    ANALYZE`);
}

/** A row for each key and each of `steps`, at the second `ago` seconds before this minute. */
function deltas(steps: string, keys: string, ago: string, refused: boolean = false): string {
  return `
    INSERT INTO usage_deltas (second, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id,
      plan_version, degraded, meter, calls, cost, demand)
    SELECT date_trunc('minute', now()) - (${ago}) * interval '1 s', tenant_id, key_id, plan_id,
      ${refused ? `'rate_limited', 'rate', plan_id, 1` : `'ok', '', '', 0`}, false, 'permits',
      calls, ${refused ? 0 : 'calls'}, calls
    FROM generate_series(${steps}, -1) step, numbered,
      LATERAL (SELECT 1 + (n * 31 + step * step) % 20 AS calls) c
    WHERE ${keys};`;
}

function activeDays(daysAgo: number, days: number, timesADay: number): string {
  const steps = `${daysAgo * timesADay - 1}, ${(daysAgo - days) * timesADay}`;
  const stepSeconds = 86_400 / timesADay;
  const ago = `step * ${stepSeconds} + 1 + n * 7919 % ${stepSeconds}`;
  return (
    deltas(steps, `n < ${ACTIVE_KEYS}`, ago) + deltas(steps, `n < ${ACTIVE_KEYS / 10}`, ago, true)
  );
}

/** Usage enters as the usage writer leaves it, so Weir's own compaction stores it. */
export async function seed(client: pg.Client): Promise<void> {
  await seedOwners(client);
  // As after 30 days of running, or compaction would store the minutes of all of them.
  await client.query(`UPDATE usage_expiry SET minutes_before = now() - interval '49 hours'`);
  await client.query(activeDays(30, 1, 96) + activeDays(29, 28, 2) + activeDays(1, 1, 96));
  await client.query(
    deltas(`${144 * 30 - 1}, 0`, 'busy', 'step / 30 * 600 + step % 30 + 1 + n * 7919 % 570'),
  );
  await client.query(`
    INSERT INTO budget_totals (tenant_id, owner_id, balance_id, period_end, used, granted,
      created_at, updated_at)
    SELECT tenant_id, key_id, 'monthly:permits:month',
      date_part('epoch', now() + interval '10 days')::int8 * 1000, n * 7919 % 900000, 0,
      now() - interval '20 days', now()
    FROM numbered WHERE n < ${ACTIVE_KEYS + BUSY_KEYS}`);
}
