// A page of items that can be large ends early, before they are read.
import type { Page, PageQuery } from '@weir/contracts';
import type { Transaction } from '../postgres/database';
import { raw, type Sql, sql } from '../postgres/sql';

const MAX_PAGE_BYTES = 1024 * 1024;

const WITH_PLANS = `octet_length(item::text) + coalesce((SELECT sum(octet_length(limits::text))
  FROM plans WHERE id IN (item.plan_id, item.next_plan_id)), 0)`;

/** What is read to show one row of each table, as `item`. */
const BYTES = {
  keys: WITH_PLANS,
  tenants: WITH_PLANS,
  plans: 'octet_length(item::text)',
  plan_versions: 'octet_length(item::text)',
  audit_events: 'octet_length(item::text)',
  webhooks: 'octet_length(item::text)',
  webhook_deliveries: 'octet_length(item.payload)',
};

type Table = keyof typeof BYTES;

export const ONLY_ID = { select: { id: true } } as const;

/**
 * How many of these rows fit a page, and at least one. `isNamed` finds the `item` of a `wanted.name`.
 * Postgres measures no row after the first that does not fit.
 */
export async function countThatFit(
  tx: Transaction,
  table: Table,
  names: string[],
  isNamed: Sql = sql`item.id = wanted.name`,
): Promise<number> {
  if (names.length <= 1) return names.length;
  const [over] = await tx.$queryRaw<{ place: number }[]>`
    SELECT place::int FROM (
      SELECT place, sum((SELECT ${raw(BYTES[table])} FROM ${raw(table)} item WHERE ${isNamed}))
        OVER (ROWS UNBOUNDED PRECEDING) AS bytes
      FROM unnest(${names}::text[]) WITH ORDINALITY AS wanted (name, place)) AS running
    WHERE bytes > ${MAX_PAGE_BYTES} LIMIT 1`;
  return over ? Math.max(1, over.place - 1) : names.length;
}

/** `find` lists a page's ids, and `read` its whole rows, in any order. */
export async function pageThatFits<Query extends PageQuery, Row extends { id: string }>(
  tx: Transaction,
  table: Table,
  query: Query,
  find: (query: Query) => Promise<Page<{ id: string }>>,
  read: (rows: { where: { id: { in: string[] } } }) => Promise<Row[]>,
): Promise<Page<Row>> {
  const idsOf = ({ items }: Page<{ id: string }>): string[] => items.map(({ id }) => id);
  let page = await find(query);
  const pageSize = await countThatFit(tx, table, idsOf(page));
  if (pageSize < page.items.length) page = await find({ ...query, pageSize });
  const rows = await read({ where: { id: { in: idsOf(page) } } });
  const byId = new Map(rows.map((row) => [row.id, row]));
  return { ...page, items: page.items.flatMap(({ id }) => byId.get(id) ?? []) };
}
