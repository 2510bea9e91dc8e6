import pg from 'pg';
import { startPostgres } from '../../testing/postgres-server';
import { startRedis } from '../../testing/redis-server';
import { startWeirProcess } from '../../testing/weir-process';
import { quantile, send, timeMs } from './measure';
import { labelDensity, type LabelLoad, seedLabels } from './seed-labels';
import { printLabelBytes, untilCompacted } from './stored';

const ROUNDS = 5;

async function measureReports(url: string, { tenantId, users }: LabelLoad): Promise<void> {
  const from = new Date(Date.now() - 31 * 86_400_000).toISOString();
  const month = `/v1/usage?from=${from}&interval=day&tenantId=${tenantId}`;
  const byUser = `${month}&groupBy=label.user`;
  const { groups } = JSON.parse(await send(url, byUser));
  if (groups.length !== users) throw new Error(`${groups.length} users reported of ${users}`);

  const rows: Record<string, object> = {};
  for (const [name, path] of Object.entries({
    '30 days by user': byUser,
    'The users who spent most': `${byUser}&sort=cost.tokens&top=50`,
    '30 days of a user by model': `${month}&label.user=u_77&groupBy=label.model`,
  })) {
    const samples: number[] = [];
    for (let round = 0; round < ROUNDS; round++) samples.push(await timeMs(() => send(url, path)));
    rows[name] = { medianMs: Math.round(quantile(samples, 0.5)) };
  }
  console.table(rows);
}

/** Prints the bytes of one tenant's label usage, and how long its reports take. */
export async function measureLabelUsage(
  size: Omit<LabelLoad, 'tenantId'>,
  { bin, seed = seedLabels }: { bin?: string; seed?: typeof seedLabels } = {},
): Promise<void> {
  const settings = { fsync: 'off', shared_buffers: '1GB', max_wal_size: '8GB' };
  const [postgres, redis] = await Promise.all([startPostgres(settings), startRedis()]);
  const stores = { DATABASE_URL: postgres.url, REDIS_URL: redis.url };
  const client = new pg.Client(postgres.url);
  let weir = await startWeirProcess({ stores, bin });
  try {
    const tenant = JSON.parse(await send(weir.url, ['/v1/tenants', { name: 'Labelled' }]));
    const load = { ...size, tenantId: tenant.id };
    await weir.stop();
    await client.connect();
    console.log(labelDensity(load));
    await seed(client, load);
    weir = await startWeirProcess({ stores, bin });
    console.log(`Compacted in ${Math.round(await timeMs(() => untilCompacted(client)))} ms.`);
    await printLabelBytes(client);
    await measureReports(weir.url, load);
  } finally {
    await weir.stop();
    await client.end();
    await Promise.all([postgres.destroy(), redis.destroy()]);
  }
}
