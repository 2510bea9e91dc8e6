import type { Transaction } from '../platform/postgres/database';
import type { Config } from './config';
import { snakeCase } from './rows';

type List = Exclude<keyof Config, 'name'>;

/** The rows that a file has. Keys and webhooks go by their `ids`, as tenants may share an `externalId`. */
function listingOf(
  config: Config,
  list: List,
  ids: string[] | undefined,
): { table: string; isLive: string; column: string; values: string[] } {
  return {
    table: snakeCase(list),
    isLive: list === 'webhooks' ? 'true' : 'deleted_at IS NULL',
    column: ids ? 'id' : 'external_id',
    values: ids ?? config[list].map(({ externalId }) => externalId),
  };
}

/** The ids of what a file of this name created and no longer has, and no other file has had. */
export async function findPrunable(
  tx: Transaction,
  config: Config,
  list: List,
  ids?: string[],
): Promise<string[]> {
  const { table, isLive, column, values } = listingOf(config, list, ids);
  const rows = await tx.$queryRawUnsafe<{ id: string }[]>(
    `SELECT id FROM ${table}
     WHERE created_by_file = $1 AND coalesce(managed_by, $1) = $1 AND ${isLive}
       AND external_id IS NOT NULL AND ${column} NOT IN (SELECT unnest($2::text[]))
     ORDER BY id`,
    config.name,
    values,
  );
  return rows.map(({ id }) => id);
}

/**
 * Notes which rows the file has now. It is no edit of them: no version, and no audit event.
 * A row names one file only, so one that a second file takes stops being its creator's to prune.
 */
export async function markManaged(
  tx: Transaction,
  config: Config,
  list: List,
  ids?: string[],
): Promise<void> {
  if (config.name === undefined) return;
  const { table, isLive, column, values } = listingOf(config, list, ids);
  const isListed = `coalesce(${column} IN (SELECT unnest($2::text[])), false)`;
  await tx.$executeRawUnsafe(
    `UPDATE ${table} SET managed_by = CASE WHEN ${isListed} THEN $1 END,
       created_by_file = CASE WHEN created_by_file = $1 THEN $1 END
     WHERE ${isLive} AND ${isListed} <> coalesce(managed_by = $1, false)`,
    config.name,
    values,
  );
}
