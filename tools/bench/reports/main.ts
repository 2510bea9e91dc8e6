// The dashboard's requests at scale, on a throw-away Postgres and Redis: npm run bench:reports
import os from 'node:os';
import pg from 'pg';
import { startPostgres } from '../../testing/postgres-server';
import { startRedis } from '../../testing/redis-server';
import { ADMIN_TOKEN } from '../../testing/stores';
import { startWeirProcess } from '../../testing/weir-process';
import { p99AtRate } from '../decisions/loads';
import { withSpread } from '../decisions/report';
import { post } from '../decisions/requests';
import { printLabelBytes, untilCompacted } from './stored';
import { type Call, drain, quantile, send, timeMs } from './measure';
import { pages, PREVIEW } from './pages';
import { DENSITY, idOf, seed } from './seed';
import { LABEL_LOAD, labelDensity, seedLabels } from './seed-labels';

const ROUNDS = 5;
const CHECKS_PER_SECOND = 500;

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

/** Makes the calls, over and over, until `work` ends. */
async function besides<Result>(url: string, calls: Call[], work: Promise<Result>): Promise<Result> {
  let isWorking = true;
  const repeat = async (): Promise<void> => {
    for (let next = 0; isWorking; next++) await drain(url, calls[next % calls.length]);
  };
  return (await Promise.all([work.finally(() => (isWorking = false)), repeat()]))[0];
}

async function measureDecisions(url: string): Promise<void> {
  const check = post('/v1/check', ADMIN_TOKEN, { tenantId: idOf('ten', 99) });
  const reports = pages().flatMap(({ name, calls }) => (name.startsWith('30 days') ? calls : []));
  const p99Ms = () => p99AtRate(url, [check], CHECKS_PER_SECOND, 4);
  await p99Ms();
  const rounds: number[][] = [];
  while (rounds.length < ROUNDS) {
    const alone = await p99Ms();
    const beside = await besides(url, [PREVIEW], besides(url, reports, p99Ms()));
    rounds.push([alone, beside, beside / alone]);
  }
  const [alone, beside, ratio] = [0, 1, 2].map((at) =>
    withSpread(
      rounds.map((round) => round[at]),
      1,
    ),
  );
  console.log(
    `p99 of ${CHECKS_PER_SECOND} checks a second: ${alone} ms alone, and ${beside} ms beside reports and a preview, which is ${ratio} times that`,
  );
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
