// The dashboard's requests at scale, on a throw-away Postgres and Redis: npm run bench:reports
import os from 'node:os';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { startPostgres } from '../../testing/postgres-server';
import { startRedis } from '../../testing/redis-server';
import { startWeirProcess } from '../../testing/weir-process';
import { printLabelBytes, untilCompacted } from './stored';
import { type Call, latenciesDuring, quantile, send, timeMs } from './measure';
import { pages, PREVIEW } from './pages';
import { DENSITY, idOf, seed } from './seed';
import { LABEL_LOAD, labelDensity, seedLabels } from './seed-labels';

const ROUNDS = 5;

async function totalsAgree(url: string, seededCalls: number): Promise<void> {
  const from = new Date(Date.now() - 31 * 86_400_000).toISOString();
  const { totals } = JSON.parse(await send(url, `/v1/usage?from=${from}`));
  const reported = totals.allowed + totals.rejected;
  if (reported !== seededCalls) throw new Error(`${reported} calls reported of ${seededCalls}`);
}

async function measurePages(url: string): Promise<void> {
  const rows: Record<string, object> = {};
  for (const { name, targetMs, calls } of pages()) {
    const samples: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      samples.push(await timeMs(() => Promise.all(calls.map((call) => send(url, call)))));
    }
    const medianMs = Math.round(quantile(samples, 0.5));
    const slowestMs = Math.round(quantile(samples, 1));
    rows[name] = { medianMs, slowestMs, targetMs, met: medianMs < targetMs };
  }
  console.table(rows);
}

async function measureDecisions(url: string): Promise<void> {
  const check: Call = ['/v1/check', { tenantId: idOf('ten', 99) }];
  const spread = (latencies: number[]): object => ({
    calls: latencies.length,
    p50Ms: +quantile(latencies, 0.5).toFixed(1),
    p99Ms: +quantile(latencies, 0.99).toFixed(1),
    slowestMs: +quantile(latencies, 1).toFixed(1),
  });
  await latenciesDuring(url, check, setTimeout(1000));
  const idle = await latenciesDuring(url, check, setTimeout(3000));
  const preview = send(url, PREVIEW);
  const during = await latenciesDuring(url, check, preview);
  console.table({ 'Decisions, idle': spread(idle), 'Decisions during a preview': spread(during) });
  const { from, to, current, proposed } = JSON.parse(await preview);
  console.log('The preview:', JSON.stringify({ from, to, current, proposed }));
}

const postgres = await startPostgres({ fsync: 'off', shared_buffers: '1GB', max_wal_size: '8GB' });
const redis = await startRedis();
const stores = { DATABASE_URL: postgres.url, REDIS_URL: redis.url };
const client = new pg.Client(postgres.url);
let weir = await startWeirProcess({ stores });
try {
  await weir.stop();
  await client.connect();
  console.log(`${os.cpus().length} × ${os.cpus()[0]?.model}, Node ${process.version}\n${DENSITY}`);
  console.log(labelDensity(LABEL_LOAD));
  const seedMs = await timeMs(() => seed(client).then(() => seedLabels(client, LABEL_LOAD)));
  const [seeded] = (await client.query('SELECT count(*), sum(calls) FROM usage_deltas')).rows;
  console.log(`Seeded ${seeded.sum} calls as ${seeded.count} rows in ${Math.round(seedMs)} ms.`);

  weir = await startWeirProcess({ stores });
  console.log(`Compacted them in ${Math.round(await timeMs(() => untilCompacted(client)))} ms.`);
  await printLabelBytes(client);
  await totalsAgree(weir.url, Number(seeded.sum));
  await measurePages(weir.url);
  await measureDecisions(weir.url);
} finally {
  await weir.stop();
  await client.end();
  await Promise.all([postgres.destroy(), redis.destroy()]);
}
