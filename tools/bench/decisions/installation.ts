import pg from 'pg';
import { importKeys, useOnce } from '../../testing/key-population';
import { bucket, budget } from '../../testing/limits';
import { createDatabase, runSql } from '../../testing/postgres-server';
import { until } from '../../testing/until';
import { startWeirProcess } from '../../testing/weir-process';

const TENANTS = 100;

export type Installation = Awaited<ReturnType<typeof install>>;

/** One Weir process with `keyCount` keys in use: a bucket and a budget on each, a budget on each tenant. */
export async function install(
  postgresUrl: string,
  redisUrl: string,
  keyCount: number,
  env = {},
  bin?: string,
) {
  const stores = { DATABASE_URL: await createDatabase(postgresUrl), REDIS_URL: redisUrl };
  const weir = await startWeirProcess({ stores, bin, env: { WEIR_REDIS_TIMEOUT_MS: '', ...env } });
  const { api } = weir;
  const planOf = async (...limits: object[]) =>
    (await api.create('/v1/plans', { name: 'Plan', limits })).id;
  const settled = { count: 0 };

  async function populate(
    keyLimits: object[],
    tenantLimits = [budget(1e12)],
    tenants = TENANTS,
    priceListId?: string,
  ) {
    const [keyPlan, tenantPlan] = [await planOf(...keyLimits), await planOf(...tenantLimits)];
    const secrets: string[] = [];
    for (let index = 0; index < tenants; index++) {
      const tenant = await api.create('/v1/tenants', {
        name: `Tenant ${index}`,
        planId: tenantPlan,
        priceListId,
      });
      secrets.push(...(await importKeys(api, tenant.id, keyPlan, keyCount / tenants)));
    }
    await useOnce(api, secrets);
    return secrets;
  }

  return {
    ...weir,
    token: (await api.create('/v1/access-tokens', { name: 'Benchmark', role: 'enforce' })).secret,
    keys: await populate([bucket(1e6, 1e6, 1000), budget(1e9)]),
    /** As many keys again, in tenants of their own, with other limits. */
    populate,
    /** Settlements are decisions, but no calls. Whoever makes them counts them here. */
    settled,

    /** Waits until Postgres has the calls so far and is idle; with `rolledUp`, until it has compacted them. */
    async finishWriting({ rolledUp = false } = {}) {
      // The cheapest report, as each has the ledger catch up.
      await api.get('/v1/usage/labels').expect(200);
      const client = new pg.Client(stores.DATABASE_URL);
      await client.connect();
      const waiting = `SELECT FROM pg_stat_activity WHERE state <> 'idle' AND datname = current_database()
          AND pid <> pg_backend_pid() AND backend_type = 'client backend'
        UNION ALL SELECT FROM usage_deltas WHERE ${rolledUp} LIMIT 1`;
      await until(async () => (await client.query(waiting)).rowCount === 0, 180_000);
      await client.end();
    },

    /** What the process has decided by its metrics, and what its usage report says. */
    async tally() {
      const metrics = (await api.get('/metrics')).text;
      const decided = (code: string) =>
        Number(metrics.match(`weir_decisions_total{code="${code}"} (\\d+)`)[1]);
      const { totals } = (await api.get('/v1/usage').expect(200)).body;
      // wrk leaves before its last calls are answered, so today's Weir rolls those back.
      const undos = `SELECT count(*)::int FROM calls WHERE details ->> 'fingerprint' = '' AND memo_id IS NOT NULL`;
      const [{ count: rolledBack }] = bin
        ? [{ count: 0 }]
        : await runSql(stores.DATABASE_URL, undos);
      return {
        decided: {
          allowed: decided('ok') - settled.count - rolledBack,
          rejected: decided('budget_exhausted'),
        },
        reported: { allowed: totals.allowed, rejected: totals.rejected },
        unavailable: decided('unavailable'),
      };
    },
  };
}
