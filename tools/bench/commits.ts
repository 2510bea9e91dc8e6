// npm run bench:commits -- [--rounds 7] [--seconds 3] [--sustain 300]
// What it costs to commit before answering, to keep a call log, and to remember each charge's key.
import { Weir } from '@weir/sdk';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { bucket, budget } from '../testing/limits';
import { runSql, startPostgres } from '../testing/postgres-server';
import { startRedis } from '../testing/redis-server';
import { ADMIN_TOKEN } from '../testing/stores';
import { install, type Installation } from './decisions/installation';
import { saturate, saveRequests } from './decisions/loads';
import { median, withSpread } from './decisions/report';
import { batchRequests, checkRequests } from './decisions/requests';

const CHARGES_PER_SECOND = 3000;
const CHARGES_PER_TICK = 30;
/** Passed early in a sustained run, so that most of its keys are looked up in Postgres. */
const MAX_RECORDS = 100_000;

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '7' },
    seconds: { type: 'string', default: '3' },
    sustain: { type: 'string', default: '300' },
  },
});
const [rounds, seconds, sustain] = [values.rounds, values.seconds, values.sustain].map(Number);
const scratchDir = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-bench-'));
const [postgres, redis] = await Promise.all([startPostgres({}), startRedis()]);
const weirs: Installation[] = [];

async function start(env = {}): Promise<Installation> {
  const settings = { WEIR_MAX_RECORDS: String(MAX_RECORDS), ...env };
  weirs.push(await install(postgres.url, redis.url, 10_000, settings));
  return weirs.at(-1);
}

async function bytesPerRow({ stores }: Installation, table: string): Promise<number> {
  const size = `SELECT (pg_total_relation_size('${table}') / count(*))::int AS bytes FROM ${table}`;
  return (await runSql(stores.DATABASE_URL, size))[0].bytes;
}

/** Each load on each installation in turn, round after round. */
async function compare(title: string, one: Installation, base: Installation): Promise<void> {
  const loads = {
    'Single checks': { requestsOf: checkRequests, connections: 64 },
    'Batches of 100': { requestsOf: (...args) => batchRequests(...args, 100), connections: 64 },
    'A lone check': { requestsOf: checkRequests, connections: 1 },
  };
  for (const [name, { requestsOf, connections }] of Object.entries(loads)) {
    const sides = [one, base].map((weir, side) => {
      const file = path.join(scratchDir, `requests-${side}`);
      saveRequests(file, requestsOf(weir.token, weir.keys));
      return async () => {
        await saturate(weir.url, file, 1, false, connections);
        const load = await saturate(weir.url, file, seconds, false, connections);
        await weir.finishWriting();
        return load.calls / load.seconds;
      };
    });
    const pairs: number[][] = [];
    while (pairs.length < rounds) pairs.push([await sides[0](), await sides[1]()]);
    const figure =
      connections === 1
        ? `${withSpread(
            pairs.map(([a, b]) => 1000 / a - 1000 / b),
            2,
          )} ms more, on ${median(pairs.map(([, b]) => 1000 / b)).toFixed(2)} ms`
        : `${withSpread(
            pairs.map(([a, b]) => a / b),
            2,
          )} of the rate, at ${Math.round(median(pairs.map(([a]) => a)))} requests a second`;
    console.log(`${title}. ${name}: ${figure}`);
  }
}

/** One tenant's charges at a fixed rate, while as many of the day before come to their end. */
async function sustainCharges(weir: Installation): Promise<void> {
  const sdk = new Weir({ url: weir.url, token: ADMIN_TOKEN, timeoutMs: 30_000 });
  const limits = [bucket(1e6, 1e6, 1000), budget(1e9)];
  const { id, secret: key } = await weir.api.createKey({ limits }, { limits: [budget(1e12)] });
  const total = CHARGES_PER_SECOND * sustain;
  const sql = (text: string) => runSql(weir.stores.DATABASE_URL, text);
  await sdk.charge({ key, cost: 1 });
  await weir.finishWriting();
  await sql(`INSERT INTO calls (id, state, tenant_id, key_id, at_ms, keep_until_ms, cost, memo_id, details)
    SELECT left(md5(n::text), 26), state, tenant_id, key_id, 0,
      at_ms - 60000 + n::bigint * 1000 / ${CHARGES_PER_SECOND}, cost, memo_id, details
    FROM calls, generate_series(1, ${total}) AS n WHERE key_id = '${id}'`);
  console.log(
    `A row of the book of calls, with its indexes: ${await bytesPerRow(weir, 'calls')} bytes`,
  );

  const latencies: number[] = [];
  const redisMegabytes: number[] = [];
  const charging: Promise<unknown>[] = [];
  const startedAt = performance.now();
  for (let sent = 0; sent < total; sent += CHARGES_PER_TICK) {
    const dueAt = startedAt + (sent * 1000) / CHARGES_PER_SECOND;
    if (dueAt > performance.now()) await sleep(dueAt - performance.now());
    const charges = Array.from({ length: CHARGES_PER_TICK }, () => sdk.charge({ key, cost: 1 }));
    charging.push(Promise.all(charges).then(() => latencies.push(performance.now() - dueAt)));
    if ((sent + CHARGES_PER_TICK) % (total / 5) !== 0) continue;
    const memory = String(await redis.send('info', 'memory')).match(/used_memory:(\d+)/)[1];
    redisMegabytes.push(Math.round(Number(memory) / 2 ** 20));
  }
  await Promise.all(charging);
  const perSecond = Math.round(total / ((performance.now() - startedAt) / 1000));
  const p99Ms = Math.round(latencies.sort((a, b) => a - b)[Math.floor(latencies.length * 0.99)]);
  const reported = (await sdk.usage.get({ keyId: id })).totals.cost.permits - 1;
  const [{ oldRowsLeft }] = await sql(
    'SELECT count(*)::int AS "oldRowsLeft" FROM calls WHERE at_ms = 0',
  );
  console.log('Sustained charges:', {
    total,
    reported,
    perSecond,
    p99Ms,
    redisMegabytes,
    oldRowsLeft,
  });
  if (reported !== total) process.exitCode = 1;
}

try {
  const weir = await start();
  if (rounds > 0) {
    const background = await start({ WEIR_COMMIT: 'background' });
    await compare('Against background commits', weir, background);
    await background.stop();

    const logging = await start();
    for (const { id } of (await logging.api.get('/v1/plans')).body.items) {
      await logging.api.patch(`/v1/plans/${id}`, { callLogDays: 30 }).expect(200);
    }
    await compare('With a call log, against none', logging, weir);
    console.log(
      `A row of the call log, with its indexes: ${await bytesPerRow(logging, 'call_log')} bytes`,
    );
    await logging.stop();
  }
  if (sustain > 0) await sustainCharges(weir);
  console.log(`On ${os.cpus().length} × ${os.cpus()[0].model}, Node ${process.version}`);
} finally {
  await Promise.all(weirs.map((weir) => weir.stop('SIGKILL')));
  await Promise.all([postgres.destroy(), redis.destroy()]);
  fs.rmSync(scratchDir, { recursive: true });
}
