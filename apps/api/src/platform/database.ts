import { PrismaPg } from '@prisma/adapter-pg';
import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { type EmbeddedPostgres, startEmbeddedPostgres } from './embedded-postgres';
import { type Log, reasonOf } from './log';
import { migrate } from './migrations';
import { type Prisma, PrismaClient } from './prisma/client';
import { type Settings, StartupError } from './settings';

export type Transaction = Prisma.TransactionClient;

/** Separate pools, so that neither slow reports nor a flood of lookups can starve the rest. */
interface Pools {
  management: pg.Pool;
  reports: pg.Pool;
  lookups: pg.Pool;
  ledger: pg.Pool;
}

/** Runs `work` in a transaction on one of the pool's connections. */
export async function inTransaction<Result>(
  pool: pg.Pool,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  let broken = false;
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    return result;
  } catch (error) {
    await client.query('ROLLBACK').catch(() => (broken = true));
    throw error;
  } finally {
    client.release(broken);
  }
}

function openPool(config: pg.PoolConfig, log: Log): pg.Pool {
  const pool = new pg.Pool({ application_name: 'weir', ...config });
  pool.on('error', (error) => log.failed('Postgres', error));
  pool.on('connect', (client) => {
    log.working('Postgres');
    // A connection lost between two queries of a transaction must not end the process.
    client.on('error', (error) => log.failed('Postgres', error));
  });
  return pool;
}

function serverPools(connectionString: string | undefined, log: Log): Pools {
  const open = (max: number, queryTimeoutMs: number, waitMs: number): pg.Pool =>
    openPool(
      {
        connectionString,
        max,
        connectionTimeoutMillis: waitMs,
        query_timeout: queryTimeoutMs,
        keepAlive: true,
        // Frees the locks of a process that was cut off in the middle of a transaction.
        idle_in_transaction_session_timeout: 15_000,
      },
      log,
    );
  return {
    management: open(6, 30_000, 5000),
    reports: open(4, 120_000, 10_000),
    lookups: open(3, 2000, 2000),
    ledger: open(3, 30_000, 5000),
  };
}

/** PGlite is a single backend: a second connection would mix its transactions with the first's. */
function embeddedPools(embedded: EmbeddedPostgres, log: Log): Pools {
  const pool = openPool({ ...embedded.connection, max: 1, idleTimeoutMillis: 0 }, log);
  return { management: pool, reports: pool, lookups: pool, ledger: pool };
}

interface Installation {
  namespace: string;
  signingKey: string;
}

async function prepare(client: pg.ClientBase, settings: Settings): Promise<Installation> {
  await migrate(client, settings.asset('migrations'));
  await client.query(
    'INSERT INTO installation (namespace, signing_key) VALUES ($1, $2) ON CONFLICT DO NOTHING',
    [randomBytes(4).toString('hex'), randomBytes(32).toString('hex')],
  );
  const { rows } = await client.query<Installation>(
    'SELECT namespace, signing_key AS "signingKey" FROM installation',
  );
  return rows[0]!;
}

/**
 * Postgres, migrated. Embedded, all pools are one connection, so code inside a transaction must
 * use only that transaction.
 */
export class Database {
  readonly prisma: PrismaClient;

  private constructor(
    readonly pools: Pools,
    readonly installation: Installation,
    private readonly embedded?: EmbeddedPostgres,
  ) {
    this.prisma = new PrismaClient({
      adapter: new PrismaPg(pools.management),
      transactionOptions: { maxWait: 30_000, timeout: 120_000 },
    });
  }

  static async open(settings: Settings, log: Log): Promise<Database> {
    const embedded = settings.embedded ? await startEmbeddedPostgres(settings) : undefined;
    const pools = embedded
      ? embeddedPools(embedded, log)
      : serverPools(settings.env.DATABASE_URL, log);
    try {
      const installation = await inTransaction(pools.reports, (client) =>
        prepare(client, settings),
      );
      return new Database(pools, installation, embedded);
    } catch (error) {
      const setting = embedded ? 'WEIR_DATA_DIR' : 'DATABASE_URL';
      throw new StartupError(`The database at ${setting} cannot be used: ${reasonOf(error)}`);
    }
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    await Promise.all([...new Set(Object.values(this.pools))].map((pool) => pool.end()));
    await this.embedded?.stop();
  }
}
