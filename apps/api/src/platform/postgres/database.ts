import { PrismaPg } from '@prisma/adapter-pg';
import { EmbeddedPostgres } from '../embedded/embedded-postgres';
import type { Log } from '../log';
import { type Prisma, PrismaClient } from '../prisma/client';
import type { Settings } from '../settings';
import { openPool, Pool } from './pool';

export type Transaction = Prisma.TransactionClient;

export interface Installation {
  namespace: string;
  signingKey: string;
  /** Where its tables are. */
  schema: string;
}

/** Brings the stores to today's format, through a pool on which nothing times out. */
export type Install = (pool: Pool, settings: Settings, log: Log) => Promise<Installation>;

type Pools = Record<'management' | 'reports' | 'lookups' | 'commits', Pool>;

function poolsFrom(poolFor: (purpose: keyof Pools) => Pool): Pools {
  return {
    management: poolFor('management'),
    reports: poolFor('reports'),
    lookups: poolFor('lookups'),
    commits: poolFor('commits'),
  };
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
    readonly embedded?: EmbeddedPostgres,
  ) {
    this.prisma = new PrismaClient({
      adapter: new PrismaPg(pools.management, { schema: installation.schema }),
      transactionOptions: { maxWait: 30_000, timeout: 120_000 },
    });
  }

  static open(settings: Settings, log: Log, install: Install): Promise<Database> {
    return settings.embedded
      ? Database.openEmbedded(settings, log, install)
      : Database.openServer(settings, log, install);
  }

  private static async openServer(
    settings: Settings,
    log: Log,
    install: Install,
  ): Promise<Database> {
    const pool = openPool(settings, log, 'migrations');
    const installation = await install(pool, settings, log).finally(() => pool.end());
    const asked = settings.databaseSchema;
    if (asked && asked !== installation.schema) {
      log.warn(`DATABASE_URL asks for the schema ${asked}, but Weir is in public and stays there`);
    }
    const pools = poolsFrom((purpose) => openPool(settings, log, purpose));
    return new Database(pools, installation);
  }

  private static async openEmbedded(
    settings: Settings,
    log: Log,
    install: Install,
  ): Promise<Database> {
    const embedded = await EmbeddedPostgres.start(settings, log);
    const pool = new Pool(embedded.poolConfig, log);
    const installation = await install(pool, settings, log);
    const pools = poolsFrom(() => pool);
    return new Database(pools, installation, embedded);
  }

  /** Rejects unless Postgres answers and would take a write. It writes nothing. */
  async checkWritable(): Promise<void> {
    const { lookups } = this.pools;
    if (lookups.isFull) throw new Error('Postgres is full');
    await lookups.query('DELETE FROM changes WHERE false');
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    await Promise.all([...new Set(Object.values(this.pools))].map((pool) => pool.end()));
    await this.embedded?.stop();
  }
}
