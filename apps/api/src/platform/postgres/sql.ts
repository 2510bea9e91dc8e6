import type pg from 'pg';
import { Prisma } from '../prisma/client';
import { iso } from '../time/units';
import type { Database } from './database';
import { inTransaction } from './transaction';

/** A statement, or part of one. Whatever is interpolated, other than a part, is a parameter. */
export type Sql = Prisma.Sql;
export const { sql, empty, join, raw } = Prisma;

export async function rowsOf<Row extends object>(
  client: pg.ClientBase | pg.Pool,
  statement: Sql,
): Promise<Row[]> {
  return (await client.query<Row>(statement.text, statement.values)).rows;
}

export function time(atMs: number): Sql {
  return sql`${iso(atMs)}::timestamptz`;
}

export function times(listMs: number[]): Sql {
  return sql`${listMs.map(iso)}::timestamptz[]`;
}

export function quarterOf(column: Sql): Sql {
  return sql`date_bin('15 minutes', ${column}, 'epoch')`;
}

export function unionAll(selects: Sql[]): Sql {
  return join(selects, ' UNION ALL ');
}

/** `AND column = value`, or nothing without a value. */
export function andEquals(column: Sql, value: string | undefined): Sql {
  return value === undefined ? empty : sql`AND ${column} = ${value}`;
}

/**
 * Statistics never cover the newest rows, which the planner would take for few, and so loop over or
 * sort. This holds it to hashing and to reading tables in their own order.
 */
export const HASHING = `
  SET LOCAL enable_nestloop = off;
  SET LOCAL enable_mergejoin = off;
  SET LOCAL enable_sort = off;
  SET LOCAL enable_indexscan = off;
  SET LOCAL jit = off;
  SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL random_page_cost = 1.1;
  SET LOCAL work_mem = '64MB'`;

/** What a report needs of a `Database`. */
export interface ReportSource {
  pools: { reports: pg.Pool };
}

/** Runs `work` on one snapshot, so that usage is seen once wherever compaction has moved it. */
export function inSnapshot<Result>(
  database: ReportSource,
  work: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  return inTransaction(database.pools.reports, async (client) => {
    await client.query(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; ${HASHING}`);
    return work(client);
  });
}

/** Frees the space of moved rows for the next ones. Truncating would lock out the writer. */
export async function vacuum(database: Database, tables: string): Promise<void> {
  await database.pools.reports.query(`VACUUM (SKIP_LOCKED, TRUNCATE false) ${tables}`);
}

/** Deletes in steps. Embedded, all share one connection, which a step must not hold for long. */
export async function deleteRows(database: Database, table: string, condition: Sql): Promise<void> {
  const maxRows = database.embedded ? 20_000 : 1_000_000;
  const { text, values } = sql`DELETE FROM ${raw(table)} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${raw(table)} WHERE ${condition} LIMIT ${maxRows} FOR UPDATE SKIP LOCKED))`;
  let deleted: number | null;
  do {
    deleted = await inTransaction(database.pools.reports, async (client) => {
      // With a LIMIT the planner would hope to find enough rows early in a scan of them all.
      await client.query('SET LOCAL enable_seqscan = off');
      return (await client.query(text, values)).rowCount;
    });
  } while (deleted === maxRows);
}
