import type { Transaction } from '../platform/postgres/database';
import type { Config } from './config';
import { snakeCase } from './rows';

type Table = 'priceLists' | 'plans' | 'tenants';

const externalIdsIn = (config: Config, table: Table): string[] =>
  config[table].map(({ externalId }) => externalId);

/** The ids of what a file of this name created and no longer has, and no other file has had. */
export async function findPrunable(
  tx: Transaction,
  config: Config,
  table: Table,
): Promise<string[]> {
  const rows = await tx.$queryRawUnsafe<{ id: string }[]>(
    `SELECT id FROM ${snakeCase(table)}
     WHERE created_by_file = $1 AND coalesce(managed_by, $1) = $1 AND deleted_at IS NULL
       AND external_id IS NOT NULL AND external_id NOT IN (SELECT unnest($2::text[]))
     ORDER BY id`,
    config.name,
    externalIdsIn(config, table),
  );
  return rows.map(({ id }) => id);
}

/**
 * Notes which rows the file has now. It is no edit of them: no version, and no audit event.
 * A row names one file only, so one that a second file takes stops being its creator's to prune.
 */
export async function markManaged(tx: Transaction, config: Config): Promise<void> {
  if (config.name === undefined) return;
  for (const table of ['priceLists', 'plans', 'tenants'] as const) {
    const isListed = 'coalesce(external_id IN (SELECT unnest($2::text[])), false)';
    await tx.$executeRawUnsafe(
      `UPDATE ${snakeCase(table)} SET managed_by = CASE WHEN ${isListed} THEN $1 END,
         created_by_file = CASE WHEN created_by_file = $1 THEN $1 END
       WHERE deleted_at IS NULL AND ${isListed} <> coalesce(managed_by = $1, false)`,
      config.name,
      externalIdsIn(config, table),
    );
  }
}
