import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientBase } from 'pg';
import { StartupError } from '../platform/settings';

/** The `application_name` of each earlier format's processes. */
const OLDER_NAMES = ['weir', 'weir/2'];
/** A process of either reads the table `installation` every second. */
const WATCH_MS = 3000;
const LOOK_EVERY_MS = 20;

/** DATABASE_URL may give every release one name. Today's own never belongs to an older process. */
const SUSPECTS = `
  SELECT pid, application_name <> current_setting('application_name') AS "hasOlderName"
  FROM pg_stat_activity
  WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND application_name = ANY ($1::text[] || nullif(current_setting('application_name'), 'weir/3'))`;

const INSTALLATIONS = `
  SELECT FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attname = 'signing_key'
  WHERE relname = 'installation'`;

const IS_WAITING = `pid IN (SELECT pid FROM pg_locks WHERE relation = 'installation'::regclass AND NOT granted)`;

export function olderProcessIsRunning(sign: string): StartupError {
  return new StartupError(
    `An older Weir is still running (${sign}): stop every older process, then start this one again.`,
  );
}

/** Locks the table for a while, and answers the first sessions that come to read it. */
async function findReaders(client: ClientBase): Promise<{ pid: number }[]> {
  await client.query('LOCK installation');
  for (const endsAt = performance.now() + WATCH_MS; performance.now() < endsAt;) {
    await sleep(LOOK_EVERY_MS);
    await client.query('SELECT pg_stat_clear_snapshot()');
    const { rows } = await client.query<{ pid: number }>(`${SUSPECTS} AND ${IS_WAITING}`, [
      OLDER_NAMES,
    ]);
    if (rows.length > 0) return rows;
  }
  return [];
}

/**
 * Rejects while a process of an earlier format is connected. A session's name is not always proof: a
 * pooler keeps it after the process has gone, and another schema may have an installation of its own.
 */
export async function refuseOlderProcesses(
  client: ClientBase,
  isBehindPooler: boolean,
): Promise<void> {
  const { rows: suspects } = await client.query<{ pid: number; hasOlderName: boolean }>(SUSPECTS, [
    OLDER_NAMES,
  ]);
  if (suspects.length === 0) return;
  const isNameProof = !isBehindPooler && (await client.query(INSTALLATIONS)).rowCount === 1;
  const named = suspects.filter(({ hasOlderName }) => isNameProof && hasOlderName);
  const older = named.length > 0 ? named : await findReaders(client);
  if (older.length > 0) {
    throw olderProcessIsRunning(`Postgres has its session with pid ${older[0]!.pid}`);
  }
}
