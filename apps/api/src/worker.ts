// The ledger has a thread of its own, so that its garbage never pauses a decision.
import { RedisLedgerEngine, StoreClock } from '@weir/engine';
import { parentPort, workerData } from 'node:worker_threads';
import { booksOf } from './books';
import { capsOf } from './platform/engine';
import { linkThreads } from './platform/jobs/thread-link';
import { lowerPriority } from './platform/jobs/thread-priority';
import type { Log } from './platform/log';
import { reasonOf } from './platform/reason';
import { openPool } from './platform/postgres/pool';
import { redisAddressOf } from './platform/redis';
import { Settings } from './platform/settings';
import { Bookkeeper } from './sync/bookkeeper';
import { JournalTable } from './sync/journal/journal-table';
import type { LedgerThreadData, LedgerThreadHost } from './sync/ledger-thread';

lowerPriority('ledger');

const { env, namespace, time, overridesRedis, hostPort } = workerData as LedgerThreadData;
const settings = new Settings(env, '');
const nowMs = (): number => time[0]!;
const host = linkThreads<LedgerThreadHost>(hostPort, {});
const { restAfter } = host;
const log: Pick<Log, 'failed' | 'working'> = {
  failed: (activity, error) => host.failed(activity, reasonOf(error)),
  working: (activity) => host.working(activity),
};

const engine = new RedisLedgerEngine(
  {
    address: redisAddressOf(settings),
    namespace,
    timeoutMs: env.WEIR_REDIS_TIMEOUT_MS,
    clock: new StoreClock(overridesRedis ? nowMs : undefined),
  },
  capsOf(settings),
);
await engine.connect();

const pool = openPool(settings, log as Log, 'ledger');
const books = booksOf(settings, pool, nowMs, restAfter);
const journal = new JournalTable(pool);
linkThreads(
  parentPort!,
  new Bookkeeper({ engine, pool, journal, nowMs, books, events: host, restAfter }),
);
