import { MEMORY_SHARD, MemoryEngine } from '@weir/engine';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { booksOf } from '../../books';
import { EmbeddedPostgres } from '../../platform/embedded/embedded-postgres';
import { capsOf } from '../../platform/engine';
import { Log } from '../../platform/log';
import { reasonOf } from '../../platform/reason';
import { Metrics } from '../../platform/metrics';
import { openPool, Pool } from '../../platform/postgres/pool';
import { inTransaction } from '../../platform/postgres/transaction';
import { whyRedisIsAway } from '../../platform/redis';
import { readSettings, Settings, StartupError } from '../../platform/settings';
import { JournalFolder } from '../../sync/fold/journal-folder';
import type { JournalFile } from '../../sync/journal/journal-file';
import { openCommitter } from '../../sync/journal/journal.module';
import { ledgerHost } from '../../sync/ledger-host';
import { install, newNamespace, readStored, startupErrorOf } from '../../upgrade/install';
import { lockMigrations } from '../../upgrade/migrations';
import { copyTables } from './copy-tables';
import { moveBuckets } from './move-buckets';
import { isDataFolder, occupantOf } from './occupant';

const OTHER_PROCESSES = `
  SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND (application_name LIKE 'weir%' OR application_name = current_setting('application_name'))`;

/** A database, and the settings that lead to it. */
interface Side {
  pool: pg.Pool;
  settings: Settings;
}

function notEmpty(why: string): StartupError {
  return new StartupError(
    `The database at DATABASE_URL is not empty: ${why}. Name a new database, or a new ?schema=.`,
  );
}

/** Takes the calls that a killed process left in the folder's journal into its tables. */
async function foldJournal({ pool, settings }: Side, log: Log): Promise<void> {
  const metrics = new Metrics();
  const pools = { commits: pool, lookups: pool };
  const committer = await openCommitter(settings, { pools }, metrics, log);
  const journal = committer.options.store as JournalFile;
  const nowMs = Date.now;
  await new JournalFolder({
    engine: new MemoryEngine({ caps: capsOf(settings), nowMs, journal: committer }),
    pool,
    journal,
    nowMs,
    books: booksOf(settings, pool, nowMs),
    events: ledgerHost(log, metrics, true),
  }).foldCommitted(MEMORY_SHARD);
  await journal.close();
}

async function migrationsOf(pool: pg.Pool): Promise<unknown[]> {
  return (await pool.query('SELECT migration_name FROM _prisma_migrations ORDER BY 1')).rows;
}

/** One transaction, so a kill leaves the target empty. Answers how many rows it copied. */
async function copyDatabase(source: Side, target: Side, log: Log): Promise<number> {
  await install(target.pool, target.settings, log);
  await install(source.pool, source.settings, log);
  if (!isDeepStrictEqual(await migrationsOf(source.pool), await migrationsOf(target.pool))) {
    throw new StartupError('A later release has used the folder or the database. Move with that.');
  }
  await foldJournal(source, log);
  return inTransaction(target.pool, async (writer) => {
    await writer.query('SET LOCAL idle_in_transaction_session_timeout = 0');
    await lockMigrations(writer);
    if (await occupantOf(writer)) throw notEmpty('it has just been filled');
    const count = await inTransaction(source.pool, (reader) => copyTables(reader, writer));
    // So that its part of Redis is empty, even if the folder was once moved to another database.
    await writer.query('UPDATE installation SET namespace = $1', [newNamespace()]);
    return count;
  });
}

async function move(source: Side, target: Side, log: Log): Promise<string> {
  const dir = source.settings.env.WEIR_DATA_DIR;
  const present = await occupantOf(target.pool);
  const moving = await occupantOf(source.pool);
  if (!moving) throw new StartupError(`${dir} has no data to move.`);
  if (present && present.signingKey !== moving.signingKey) {
    throw notEmpty('it has another installation');
  }
  if (present && present.embeddedEpoch !== moving.embeddedEpoch) {
    throw notEmpty(`it has an earlier copy of ${dir}, on which Weir has run since`);
  }
  const count = present ? undefined : await copyDatabase(source, target, log);
  await moveBuckets(dir, target.pool, target.settings).catch((error: unknown) => {
    throw new StartupError(
      `All but the buckets is copied. Run this again once Redis works: ${reasonOf(error)}`,
    );
  });
  return count === undefined
    ? `${dir} is already in these stores.`
    : `Copied ${count.toLocaleString('en')} rows from ${dir}.`;
}

async function checkTarget({ pool, settings }: Side): Promise<void> {
  await pool.query('SELECT').catch((error: unknown) => {
    throw startupErrorOf(error, settings);
  });
  const reason = await whyRedisIsAway(settings, newNamespace());
  if (reason !== undefined) throw new StartupError(`The Redis at REDIS_URL is away: ${reason}`);
  // A running Weir would go on with the namespace and the signing key that the copy replaces.
  const isOnlyStarted = (await readStored(pool)) && !(await occupantOf(pool));
  if (isOnlyStarted && (await pool.query(OTHER_PROCESSES)).rowCount) {
    throw new StartupError(
      'Weir is connected to the database at DATABASE_URL. Stop it, and restart any pooler that keeps its connections.',
    );
  }
}

/** Copies the data folder `from` into the stores that the settings name. */
export async function moveFolder(from: string, distDir: string): Promise<void> {
  const settings = readSettings(process.env, distDir);
  if (settings.embedded) {
    throw new StartupError('Set DATABASE_URL and REDIS_URL to the stores to move into.');
  }
  const dir = path.resolve(from);
  if (!isDataFolder(dir)) throw new StartupError(`${dir} is not one of Weir's data folders.`);
  const folderSettings = new Settings(
    { ...settings.env, DATABASE_URL: undefined, REDIS_URL: undefined, WEIR_DATA_DIR: dir },
    distDir,
  );

  const log = new Log(settings);
  const target = { pool: openPool(settings, log, 'migrations'), settings };
  await checkTarget(target);
  const folder = await EmbeddedPostgres.start(folderSettings, log);
  const source = { pool: new Pool(folder.poolConfig, log), settings: folderSettings };
  try {
    console.log(`${await move(source, target, log)} Start Weir with these settings.`);
  } finally {
    await Promise.all([source.pool.end(), target.pool.end()]);
    await folder.stop();
  }
}
