import { asStored } from '../catalog/changes/edit';
import type { Transaction } from '../platform/postgres/database';
import { inBatches } from './paced';

type Table = 'plans' | 'tenants' | 'keys';
/** By Prisma's names for the columns. Those that are undefined are not written. */
export type Columns = { id: string } & Record<string, unknown>;

export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, '_$&').toLowerCase();

/** Runs one statement for each batch of rows that set the same columns, and have them as `given`. */
async function writeAlike(
  tx: Transaction,
  table: Table,
  rows: Columns[],
  statement: (columns: string[], given: string) => string,
): Promise<void> {
  const given = `jsonb_populate_recordset(NULL::${table}, $1::text::jsonb) AS given`;
  await inBatches(rows, async (batch) => {
    const alike = new Map<string, object[]>();
    for (const row of batch) {
      const pairs = Object.entries(row)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => [snakeCase(name), asStored(value)]);
      const names = pairs.map(([name]) => `"${name}"`).join();
      if (!alike.has(names)) alike.set(names, []);
      alike.get(names)!.push(Object.fromEntries(pairs));
    }
    for (const [names, group] of alike) {
      await tx.$executeRawUnsafe(statement(names.split(','), given), JSON.stringify(group));
    }
  });
}

export function insertRows(tx: Transaction, table: Table, rows: Columns[]): Promise<void> {
  return writeAlike(
    tx,
    table,
    rows,
    (columns, given) => `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM ${given}`,
  );
}

/** Prisma would take a statement for each row. */
export function updateRows(tx: Transaction, table: Table, rows: Columns[]): Promise<void> {
  return writeAlike(tx, table, rows, (columns, given) => {
    const settings = columns.map((column) => `${column} = given.${column}`);
    return `UPDATE ${table} SET ${settings} FROM ${given} WHERE ${table}.id = given.id`;
  });
}
