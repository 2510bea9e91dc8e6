import { randomBytes } from 'node:crypto';
import type pg from 'pg';
import { type Log, reasonOf } from '../log';
import { type Settings, StartupError } from '../settings';
import type { Connection } from './connection';
import { FORMAT } from './format';
import { migrate } from './migrations';
import { openPool } from './pool';
import { isPostgresAway, writeRefusalOf } from './postgres-away';
import { inTransaction } from './transaction';

export interface Installation {
  namespace: string;
  signingKey: string;
  /** Where its tables are. */
  schema: string;
}

/** Postgres cannot be used now, but waiting may be all that is needed. */
export class PostgresAway extends StartupError {}

const RAISED_WARNING = '01000';
const DUPLICATE_TABLE = '42P07';
/** PgBouncer gives these the same code as an outage. */
const POOLER_REFUSAL = /authentication failed|no such (database|user)|not allowed|unsupported/;

function startupErrorOf(error: unknown, settings: Settings): StartupError {
  const setting = settings.embedded ? 'WEIR_DATA_DIR' : 'DATABASE_URL';
  const refusal = writeRefusalOf(error);
  const reason = refusal ? `it is ${refusal}` : reasonOf(error);
  const taken = (error as pg.DatabaseError).code === DUPLICATE_TABLE;
  const advice = taken ? '; add ?schema=weir to give Weir a schema of its own' : '';
  const message = `The database at ${setting} cannot be used: ${reason}${advice}`;
  const passing = !settings.embedded && isPostgresAway(error) && !POOLER_REFUSAL.test(reason);
  return passing ? new PostgresAway(message) : new StartupError(message);
}

async function findOrCreate(client: pg.ClientBase): Promise<Omit<Installation, 'schema'>> {
  // Only release 0.1 tries to insert a second row, which is how a trigger knows it.
  await client.query(
    `INSERT INTO installation (namespace, signing_key, format)
     SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM installation)`,
    [randomBytes(4).toString('hex'), randomBytes(32).toString('hex'), FORMAT],
  );
  const { rows } = await client.query<Installation & { format: number }>(
    'SELECT namespace, signing_key AS "signingKey", format FROM installation',
  );
  const { format, ...installation } = rows[0]!;
  if (format > FORMAT) {
    throw new Error(
      `a later release has given it format ${format}, and this one knows only ${FORMAT}`,
    );
  }
  return installation;
}

/** Migrates the database, and makes it an installation if it is not yet one. */
export async function install(pool: pg.Pool, settings: Settings, log: Log): Promise<Installation> {
  try {
    return await inTransaction(pool, async (client) => {
      const { schema } = client as Connection;
      // A migration tells the operator what it changed with RAISE WARNING.
      const tell = ({ code, message = '' }: { code?: string; message?: string }): void => {
        if (code === RAISED_WARNING) log.warn(message);
      };
      client.on('notice', tell);
      await migrate(client, schema, settings.asset('migrations'));
      client.off('notice', tell);
      return { ...(await findOrCreate(client)), schema };
    });
  } catch (error) {
    throw startupErrorOf(error, settings);
  }
}

/** `install` on DATABASE_URL, with a connection on which a long migration does not time out. */
export async function installOnServer(settings: Settings, log: Log): Promise<Installation> {
  const pool = openPool(settings, log, 'migrations');
  return install(pool, settings, log).finally(() => pool.end());
}
