import { BroadcastChannel } from 'node:worker_threads';
import pg from 'pg';
import { sha256 } from '../ids';
import type { Log } from '../log';
import type { Settings } from '../settings';
import { Connection, type ConnectionConfig } from './connection';
import { type WriteRefusal, writeRefusalOf } from './postgres-away';

// Otherwise pg writes a Date in the process's zone, and loses the seconds of an odd offset.
pg.defaults.parseInputDatesAsUTC = true;

const APPLICATION_NAME = 'weir/3';

/** A disk counts as full for this long after a write failed for it. The ledger tries more often. */
const FULL_FOR_MS = 5000;

/** Separate pools, so that neither slow reports nor a flood of lookups can starve the rest. */
const POOLS = {
  management: { max: 6, query_timeout: 30_000, connectionTimeoutMillis: 5000 },
  reports: { max: 6, query_timeout: 120_000, connectionTimeoutMillis: 10_000 },
  previews: { max: 2, query_timeout: 120_000, connectionTimeoutMillis: 120_000 },
  commits: { max: 1, query_timeout: 2000, connectionTimeoutMillis: 2000, idleTimeoutMillis: 0 },
  lookups: { max: 4, query_timeout: 2000, connectionTimeoutMillis: 2000 },
  ledger: { max: 3, query_timeout: 30_000, connectionTimeoutMillis: 5000 },
  migrations: { max: 1, connectionTimeoutMillis: 5000 },
} satisfies Record<string, pg.PoolConfig>;

export type Lease = pg.PoolClient & Connection;
type Release = (error?: Error | boolean) => void;
type ConnectCallback = (error: Error | undefined, lease: Lease | undefined, done: Release) => void;

/**
 * Leaves a server that has turned read-only: after a failover, its address leads a new connection
 * to the new primary. The pools of one database tell each other, across threads too.
 */
export class Pool extends pg.Pool {
  private readonly refusedAt = { 'read-only': -Infinity, full: -Infinity };
  private readonly siblings: BroadcastChannel;

  constructor(config: pg.PoolConfig & ConnectionConfig, log: Log) {
    const onFailure = (error: unknown): void => this.noteFailure(error);
    super({ application_name: APPLICATION_NAME, Client: Connection, ...config, ...{ onFailure } });
    this.siblings = new BroadcastChannel(sha256(config.connectionString ?? config.host!));
    this.siblings.onmessage = (event) => this.noteRefusal((event as { data: WriteRefusal }).data);
    this.siblings.unref();
    this.on('error', (error) => log.failed('Postgres', error));
    this.on('connect', (client) => {
      if (!(client as Lease).readOnly) log.working('Postgres');
      // A connection lost between two queries of a transaction must not end the process.
      client.on('error', (error) => log.failed('Postgres', error));
    });
  }

  /** Whether a write has just failed for lack of disk space. */
  get isFull(): boolean {
    return performance.now() - this.refusedAt.full < FULL_FOR_MS;
  }

  override connect(): Promise<Lease>;
  override connect(callback: ConnectCallback): void;
  override connect(callback?: ConnectCallback): Promise<Lease> | void {
    if (!callback) return this.lease();
    this.lease().then(
      (lease) => callback(undefined, lease, lease.release),
      (error: Error) => callback(error, undefined, () => {}),
    );
  }

  override async end(): Promise<void> {
    await super.end();
    this.siblings.close();
  }

  private async lease(): Promise<Lease> {
    for (;;) {
      const lease = (await super.connect()) as Lease;
      const suspect = lease.readOnly || lease.openedAt < this.refusedAt['read-only'];
      if (!lease.used || (lease.reusable && !suspect)) {
        lease.used = true;
        return lease;
      }
      lease.release(true);
    }
  }

  private noteFailure(error: unknown): void {
    const refusal = writeRefusalOf(error);
    if (!refusal || this.ending) return;
    this.noteRefusal(refusal);
    this.siblings.postMessage(refusal);
  }

  private noteRefusal(refusal: WriteRefusal): void {
    this.refusedAt[refusal] = performance.now();
  }
}

async function setUp(client: pg.ClientBase): Promise<void> {
  // Until the pool has it, nothing else listens for its loss. The statement under way fails too.
  client.on('error', () => {});
  await (client as Connection).setUp();
}

/** A pool on DATABASE_URL. It connects when first used, and does not migrate. */
export function openPool(settings: Settings, log: Log, purpose: keyof typeof POOLS): Pool {
  return new Pool(
    {
      ...POOLS[purpose],
      connectionString: settings.env.DATABASE_URL,
      schema: settings.databaseSchema,
      keepAlive: true,
      onConnect: setUp,
    },
    log,
  );
}
