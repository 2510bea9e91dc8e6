import { randomBytes } from 'node:crypto';
import type pg from 'pg';
import type { Log } from '../platform/log';
import { reasonOf } from '../platform/reason';
import type { Connection } from '../platform/postgres/connection';
import type { Installation } from '../platform/postgres/database';
import { isPostgresAway, writeRefusalOf } from '../platform/postgres/postgres-away';
import { inTransaction } from '../platform/postgres/transaction';
import { whyRedisIsAway } from '../platform/redis';
import { type Settings, StartupError } from '../platform/settings';
import { convertRedis } from './convert-redis';
import { redisAway } from './earlier-redis';
import { lockMigrations, migrate } from './migrations';
import { refuseOlderProcesses } from './older-processes';
import { StoreAway } from './store-away';

/** What this release stores. No release starts on a later format than its own. */
const FORMAT = 3;

const DUPLICATE_TABLE = '42P07';
/** PgBouncer gives these the same code as an outage. */
const POOLER_REFUSAL = /authentication failed|no such (database|user)|not allowed|unsupported/;

interface Stored extends Omit<Installation, 'schema'> {
  format: number;
}

export function startupErrorOf(error: unknown, settings: Settings): StartupError {
  const setting = settings.embedded ? 'WEIR_DATA_DIR' : 'DATABASE_URL';
  const refusal = writeRefusalOf(error);
  const reason = refusal ? `it is ${refusal}` : reasonOf(error);
  const taken = (error as pg.DatabaseError).code === DUPLICATE_TABLE;
  const advice = taken ? '; add ?schema=weir to give Weir a schema of its own' : '';
  const message = `The database at ${setting} cannot be used: ${reason}${advice}`;
  const passing = !settings.embedded && isPostgresAway(error) && !POOLER_REFUSAL.test(reason);
  return passing ? new StoreAway('Postgres', message) : new StartupError(message);
}

/** Works before any migration. Format 1 has no column for its number. */
export async function readStored(client: pg.ClientBase | pg.Pool): Promise<Stored | undefined> {
  const table = await client.query(
    `SELECT FROM pg_attribute WHERE attrelid = to_regclass('installation') AND attname = 'signing_key'`,
  );
  if (table.rowCount === 0) return undefined;
  const { rows } = await client.query<Stored>(
    `SELECT namespace, signing_key AS "signingKey",
       coalesce((to_jsonb(installation) ->> 'format')::int, 1) AS format
     FROM installation`,
  );
  return rows[0];
}

export const newNamespace = (): string => randomBytes(4).toString('hex');

async function create(client: pg.ClientBase): Promise<Stored> {
  const [namespace, signingKey] = [newNamespace(), randomBytes(32).toString('hex')];
  await client.query(
    'INSERT INTO installation (namespace, signing_key, format) VALUES ($1, $2, $3)',
    [namespace, signingKey, FORMAT],
  );
  return { namespace, signingKey, format: FORMAT };
}

/**
 * Makes the database an installation of today's format, converting what an earlier one stored. It is
 * one transaction, and Redis keeps all that is read from it, so after a kill it simply runs again.
 */
export async function install(pool: pg.Pool, settings: Settings, log: Log): Promise<Installation> {
  const prepare = async (client: pg.ClientBase): Promise<Installation> => {
    const { schema, isBehindPooler } = client as Connection;
    const applyMigrations = (): Promise<void> =>
      migrate(client, schema, settings.asset('migrations'), log);

    await lockMigrations(client);
    const stored = await readStored(client);
    if (stored && stored.format > FORMAT) {
      throw new Error(
        `a later release has given it format ${stored.format}, and this one knows only ${FORMAT}`,
      );
    }
    if (!stored || stored.format === FORMAT) {
      await applyMigrations();
      const { namespace, signingKey } = stored ?? (await create(client));
      return { namespace, signingKey, schema };
    }

    const { namespace, signingKey, format } = stored;
    // Embedded, the folder's lock keeps other processes out, and the engine stored nothing.
    if (!settings.embedded) {
      await refuseOlderProcesses(client, isBehindPooler);
      const reason = await whyRedisIsAway(settings, namespace);
      if (reason !== undefined) throw redisAway(reason);
    }
    log.info(`Converting what is stored from format ${format} to ${FORMAT}`);
    await applyMigrations();
    if (!settings.embedded) await convertRedis(client, pool, namespace, settings, log);
    await client.query('UPDATE installation SET format = $1', [FORMAT]);
    return { namespace, signingKey, schema };
  };

  return inTransaction(pool, prepare).catch((error: unknown) => {
    throw error instanceof StartupError ? error : startupErrorOf(error, settings);
  });
}
