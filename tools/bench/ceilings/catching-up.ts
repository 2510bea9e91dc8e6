import pg from 'pg';
import { importKeys, useOnce } from '../../testing/key-population';
import { bucket, budget } from '../../testing/limits';
import { until } from '../../testing/until';
import { anyOf } from '../decisions/requests';
import { peakMegabytes } from '../decisions/resources';
import { clientOf } from './room';

const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=256' };
const secondsSince = (startedAt: number) => Math.round((performance.now() - startedAt) / 100) / 10;

/** Fills the journal to its cap while Postgres is down, then has it drain under traffic. */
export async function backlog({ postgres, start }) {
  const weir = await start();
  const sdk = clientOf(weir);
  const limits = [bucket(1e9, 1e9, 1000), budget(1e12)];
  const plan = await weir.api.create('/v1/plans', { name: 'Plan', limits });
  const tenant = await weir.api.create('/v1/tenants', { name: 'Tenant' });
  const keys = await importKeys(weir.api, tenant.id, plan.id, 100);
  await useOnce(weir.api, keys);

  let allowed = keys.length;
  const callMany = async () => {
    // With maxWaitMs no two are merged, so each takes its own room in the journal.
    const checks = Array.from({ length: 2000 }, () => ({ key: anyOf(keys), maxWaitMs: 0 }));
    const decisions = await Promise.all(checks.map((check) => sdk.check(check)));
    allowed += decisions.filter((decision) => decision.allowed).length;
    return decisions.every((decision) => decision.allowed);
  };
  await postgres.stop();
  while (await callMany());
  const waiting = allowed;

  await postgres.start();
  const [startedAt, since] = [performance.now(), new Date().toISOString()];
  const report = () => sdk.usage.get({ tenantId: tenant.id });
  await until(async () => {
    await callMany();
    return (await report()).completeThrough >= since;
  }, 600_000);
  const drainedAfterSeconds = secondsSince(startedAt);
  return { waiting, drainedAfterSeconds, allowed, reported: (await report()).totals.allowed };
}

/** Times recoveries of one and then three million budgets, on a small heap. */
export async function recovery({ redis, stores, start }) {
  const weir = await start(SMALL_HEAP);
  const key = await weir.api.createKey({ limits: [budget(1e9, 'lifetime')] });
  await useOnce(weir.api, [key.secret]);
  const client = new pg.Client(stores.DATABASE_URL);
  await client.connect();

  const results = {};
  for (const [first, last] of [
    [1, 1e6],
    [1e6 + 1, 3e6],
  ]) {
    await client.query(
      `INSERT INTO budget_totals
         (tenant_id, owner_id, balance_id, period_end, used, granted, created_at, updated_at)
       SELECT $1, 'key_' || lpad(n::text, 20, '0'), 'allowance:permits:lifetime', 999999999999999,
         n, 0, now(), now()
       FROM generate_series($2::int, $3::int) AS n`,
      [key.tenantId, first, last],
    );
    await client.query('VACUUM ANALYZE budget_totals');
    await redis.send('flushall');
    const startedAt = performance.now();
    await until(() => weir.api.get('/readyz').expect(200), 600_000);
    const seconds = secondsSince(startedAt);
    const [state] = await redis.send('keys', 'weir:*:state');
    const restored = (await redis.send('hkeys', state)).filter((id) =>
      id.startsWith('key_'),
    ).length;
    results[last] = { seconds, restored, peakMb: Math.round(peakMegabytes(weir.pid)) };
  }
  await client.end();
  return results;
}
