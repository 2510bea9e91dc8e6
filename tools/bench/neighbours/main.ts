// npm run bench:neighbours -- [--only NAME,NAME] [--seconds 6]
import { once } from 'node:events';
import os from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { isMainThread, Worker } from 'node:worker_threads';
import { startChildrenAsServices } from '../../testing/child';
import { createDatabase, startPostgres } from '../../testing/postgres-server';
import { type RedisServer, startRedis } from '../../testing/redis-server';
import { until } from '../../testing/until';
import { startWeirProcess, type WeirProcess } from '../../testing/weir-process';
import { untilIdle } from '../decisions/resources';
import { LOADS, MAX_BALANCES } from './loads';
import { beQuietTenant, type Waits } from './quiet';
import { createTenant } from './tenant';

const BOUNDS = {
  unavailable: 0,
  checkMs: 250,
  reportMs: 5000,
  webhookMs: 10_000,
  alertMs: 10_000,
  // Their counters are stored among them.
  addedBalances: MAX_BALANCES + 200,
  // For a tenant's balances and open reservations, by the sizes in docs/operations.md.
  addedRedisMb: Math.round((2 * MAX_BALANCES * 165 + 10_000 * 984) / 1e6),
};
const WARM_UP_MS = 5000;
const ENV = {
  NODE_OPTIONS: '--max-old-space-size=1024',
  WEIR_REDIS_TIMEOUT_MS: '',
  // The receivers are on loopback.
  WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true',
};

interface Stage {
  processes: WeirProcess[];
  redis: RedisServer;
  quiet: Worker;
}

async function sizeOf(redis: RedisServer) {
  const [, bytes] = /used_memory:(\d+)/.exec(await redis.send('info', 'memory'));
  let balances = 0;
  for (const key of await redis.send('keys', 'weir:*:detached')) {
    balances += await redis.send('hlen', key);
  }
  return { megabytes: Number(bytes) / 1e6, balances };
}

async function measure(name: string, seconds: number, { processes, redis, quiet }: Stage) {
  const before = await sizeOf(redis);
  const tenants = [await createTenant(processes, name), await createTenant(processes, name)];
  const [tenant] = tenants;
  const made = await LOADS[name](tenant, tenants[1]);
  const { callers, step, statuses = [200, 201], enough, stop } = made;
  const ending = new AbortController();
  tenant.signal = ending.signal;
  const load = Array.from({ length: callers }, async () => {
    while (!ending.signal.aborted) {
      await step().catch((error) => {
        if (!ending.signal.aborted) throw error;
      });
    }
  });

  quiet.postMessage('start');
  const isAnswered = async () => Object.keys(tenant.statuses).length > 0;
  const loaded = setTimeout(seconds * 1000).then(() => until(isAnswered, 60_000));
  await Promise.race([Promise.all([loaded, enough]), ...load]);
  // The callers leave in the middle, so the watch includes rolling their calls back.
  ending.abort();
  await Promise.all(load);
  await stop?.();
  await untilIdle(processes.map(({ pid }) => pid));
  quiet.postMessage('end');
  const [{ newUsers, ...waits }] = (await once(quiet, 'message')) as [Waits];
  const after = await sizeOf(redis);
  const addedRedisMb = Math.round(after.megabytes - before.megabytes);
  const addedBalances = after.balances - before.balances - newUsers;
  const figures = { ...waits, addedBalances, addedRedisMb };

  const missed = Object.keys(BOUNDS).filter((figure) => figures[figure] > BOUNDS[figure]);
  // A load that is refused by mistake would show nothing.
  const got = Object.keys(tenant.statuses).map(Number);
  if (got.some((status) => status !== 503 && !statuses.includes(status))) missed.push('load');
  const answers = Object.entries(tenant.statuses).map(([status, count]) => `${count} × ${status}`);
  return { load: answers.join(', '), ...figures, missed: missed.join() };
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: { only: { type: 'string' }, seconds: { type: 'string', default: '6' } },
  });
  const names = values.only?.split(',') ?? Object.keys(LOADS);
  if (names.some((name) => !(name in LOADS))) {
    throw new Error(`--only takes ${Object.keys(LOADS).join(', ')}`);
  }

  startChildrenAsServices();
  const [postgres, redis] = await Promise.all([startPostgres({}), startRedis()]);
  const stores = { DATABASE_URL: await createDatabase(postgres.url), REDIS_URL: redis.url };
  const processes: WeirProcess[] = [];
  const rows: Record<string, object> = {};
  let quiet: Worker;
  try {
    while (processes.length < 2) processes.push(await startWeirProcess({ stores, env: ENV }));
    const workerData = { urls: processes.map(({ url }) => url) };
    quiet = new Worker(new URL(import.meta.url), { workerData });
    await once(quiet, 'message');
    // So that the first load is not blamed for code that has yet to be compiled.
    quiet.postMessage('start');
    await setTimeout(WARM_UP_MS);
    quiet.postMessage('end');
    await once(quiet, 'message');
    console.log(`${os.cpus().length} × ${os.cpus()[0]?.model}, Node ${process.version}`);
    for (const name of names) {
      const row = await measure(name, Number(values.seconds), { processes, redis, quiet });
      rows[name] = row;
      console.error(name, JSON.stringify(row));
      if (row.missed) process.exitCode = 1;
    }
  } finally {
    console.table(rows);
    console.log("The quiet tenant's longest waits, and Redis's growth, must stay within", BOUNDS);
    await quiet?.terminate();
    await Promise.all(processes.map((weir) => weir.stop('SIGKILL')));
    await Promise.all([postgres.destroy(), redis.destroy()]);
  }
}

await (isMainThread ? main() : beQuietTenant());
