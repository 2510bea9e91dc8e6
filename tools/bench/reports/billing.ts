// Closing a month with rollover for many tenants, and the fullest budgets among many keys: npm run bench:reports
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { startPostgres } from '../../testing/postgres-server';
import { startRedis } from '../../testing/redis-server';
import { startWeirProcess } from '../../testing/weir-process';
import { type Call, latenciesDuring, quantile, send, timeMs } from './measure';
import { KEYS, seedEndedMonths, seedKeys, TENANTS } from './seed-billing';

const ROUNDS = 5;
const CLOSING_LIMIT_MS = 10 * 60_000;

async function untilClosed(client: pg.Client): Promise<void> {
  const deadlineMs = Date.now() + CLOSING_LIMIT_MS;
  while ((await client.query(`SELECT FROM statements OFFSET ${TENANTS - 1}`)).rowCount === 0) {
    if (Date.now() > deadlineMs) throw new Error('Closing did not finish');
    await setTimeout(500);
  }
}

async function measureClosing(url: string, client: pg.Client): Promise<void> {
  const { id } = JSON.parse(await send(url, ['/v1/tenants', { name: 'Caller' }]));
  const check: Call = ['/v1/check', { tenantId: id }];
  const spread = (latencies: number[]): object => ({
    calls: latencies.length,
    p50Ms: +quantile(latencies, 0.5).toFixed(1),
    p99Ms: +quantile(latencies, 0.99).toFixed(1),
    slowestMs: +quantile(latencies, 1).toFixed(1),
  });
  await latenciesDuring(url, check, setTimeout(1000));
  const idle = await latenciesDuring(url, check, setTimeout(5000));
  await seedEndedMonths(client);
  const closing = timeMs(() => untilClosed(client));
  const during = await latenciesDuring(url, check, closing);
  console.log(
    `Closed a month with rollover for ${TENANTS} tenants in ${Math.round(await closing)} ms (target: 60000).`,
  );
  console.table({ 'Decisions, idle': spread(idle), 'Decisions while closing': spread(during) });
}

async function measureBudgets(url: string, client: pg.Client): Promise<void> {
  await seedKeys(client);
  const stampingMs = await timeMs(() => send(url, '/v1/budgets'));
  console.log(`Stamped ${KEYS} budgets in ${Math.round(stampingMs)} ms.`);
  const samples: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    samples.push(await timeMs(() => send(url, '/v1/budgets')));
  }
  const [medianMs, slowestMs] = [0.5, 1].map((share) => Math.round(quantile(samples, share)));
  console.table({ [`The fullest of ${KEYS} budgets`]: { medianMs, slowestMs, targetMs: 1000 } });
}

const postgres = await startPostgres({ fsync: 'off', shared_buffers: '1GB', max_wal_size: '8GB' });
const redis = await startRedis();
const receiver = http.createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
await once(receiver, 'listening');
const client = new pg.Client(postgres.url);
const weir = await startWeirProcess({
  stores: { DATABASE_URL: postgres.url, REDIS_URL: redis.url },
  env: { WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' },
});
try {
  await client.connect();
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await send(weir.url, ['/v1/webhooks', { url, events: ['period.closed'] }]);
  await measureClosing(weir.url, client);
  await measureBudgets(weir.url, client);
} finally {
  await weir.stop();
  receiver.close();
  await client.end();
  await Promise.all([postgres.destroy(), redis.destroy()]);
}
