import { MEMORY_SHARD } from '@weir/engine';
import { existsSync } from 'node:fs';
import path from 'node:path';
import type pg from 'pg';
import type { Settings } from '../../platform/settings';
import { readStored } from '../../upgrade/install';

/** Every format has these. A Weir that was only started leaves them empty. */
const SIGNS_OF_USE = ['tenants', 'plans', 'operators', 'access_tokens', 'webhooks', 'audit_events'];

/** The installation that has used a database. */
export interface Occupant {
  signingKey: string;
  /** When it last started on a data folder, as an epoch. A move leaves it as it is. */
  embeddedEpoch?: string;
}

/** Undefined if the database is empty. It changes nothing, whatever the format. */
export async function occupantOf(client: pg.ClientBase | pg.Pool): Promise<Occupant | undefined> {
  const stored = await readStored(client);
  if (!stored) return undefined;
  const isUsed = SIGNS_OF_USE.map((table) => `EXISTS (SELECT FROM ${table})`).join(' OR ');
  const { rows } = await client.query<{ epoch: string | null }>(
    `SELECT (SELECT to_jsonb(shards) ->> 'recovery_epoch' FROM shards WHERE name = $1) AS epoch
     WHERE ${isUsed}`,
    [MEMORY_SHARD],
  );
  return rows[0] && { signingKey: stored.signingKey, embeddedEpoch: rows[0].epoch ?? undefined };
}

export function isDataFolder(dir: string): boolean {
  return existsSync(path.join(dir, 'postgres', 'PG_VERSION'));
}

/** What to tell someone who starts on empty stores, and may expect their data folder's contents. */
export async function moveHint({ env, embedded }: Settings, pool: pg.Pool): Promise<string> {
  const dir = path.resolve(env.WEIR_DATA_DIR);
  if (embedded || !isDataFolder(dir) || (await occupantOf(pool))) return '';
  return `\nThese stores are empty, and the data in ${dir} is not in use. To bring it along, stop Weir and run: weir move --from ${dir}`;
}
