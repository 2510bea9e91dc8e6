import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import pg from 'pg';
import { sha256 } from '../platform/ids';
import type { Log } from '../platform/log';

/** The lock and the table are those of `prisma migrate deploy`, so either may be used. */
const PRISMA_MIGRATION_LOCK = 72_707_369;
const RAISED_WARNING = '01000';
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

/** Until the transaction ends, no other process of any release gets past the start of its own. */
export async function lockMigrations(client: pg.ClientBase): Promise<void> {
  await client.query('SELECT pg_advisory_xact_lock($1)', [PRISMA_MIGRATION_LOCK]);
}

/** A migration tells the operator what it changed with RAISE WARNING. */
async function apply(client: pg.ClientBase, sql: string, log: Pick<Log, 'warn'>): Promise<void> {
  const tell = ({ code, message = '' }: { code?: string; message?: string }): void => {
    if (code === RAISED_WARNING) log.warn(message);
  };
  client.on('notice', tell);
  await client.query(sql).finally(() => client.off('notice', tell));
}

/** Applies the migrations not yet applied. Call it inside a transaction that has their lock. */
export async function migrate(
  client: pg.ClientBase,
  schema: string,
  migrationsDir: string,
  log: Pick<Log, 'warn'>,
): Promise<void> {
  // IF NOT EXISTS would need the right to create a schema even where it does exist.
  const found = await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema]);
  if (found.rowCount === 0) await client.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
  await client.query(CREATE_HISTORY);
  const { rows } = await client.query<{ migration_name: string; checksum: string }>(
    'SELECT migration_name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
  );
  const applied = new Map(rows.map((row) => [row.migration_name, row.checksum]));

  const entries = await fs.readdir(migrationsDir, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  for (const name of names.sort()) {
    const sql = await fs.readFile(path.join(migrationsDir, name, 'migration.sql'), 'utf8');
    const checksum = sha256(sql);
    if (applied.get(name) === checksum) continue;
    if (applied.has(name)) {
      throw new Error(`migration ${name} differs from the one that it applied.`);
    }
    await apply(client, sql, log);
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), checksum, name],
    );
  }
}
