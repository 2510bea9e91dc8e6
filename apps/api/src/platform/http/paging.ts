import type { Page, PageQuery } from '@weir/contracts';
import { invalidField } from './problem';

const ID_CURSOR = /^[a-z]+_[0-9a-z]{20}$/;
const NUMBER_CURSOR = /^\d{1,15}$/;

function checkCursor(cursor: string | undefined, shape: RegExp): void {
  if (cursor !== undefined && !shape.test(cursor)) {
    throw invalidField('cursor', 'Must be the nextCursor of an earlier page');
  }
}

/** Arguments for a page of `findMany`, newest first, and one row more to tell if any follow. */
export function newestFirst<const Where>(
  { cursor, pageSize }: PageQuery,
  where: Where,
): { where: { AND: [Where, { id: { lt?: string } }] }; orderBy: { id: 'desc' }; take: number } {
  checkCursor(cursor, ID_CURSOR);
  return {
    where: { AND: [where, { id: { lt: cursor } }] },
    orderBy: { id: 'desc' },
    take: pageSize + 1,
  };
}

/** The cursor of a list that is ordered by a number. */
export function numberCursor({ cursor }: PageQuery): number | undefined {
  checkCursor(cursor, NUMBER_CURSOR);
  return cursor === undefined ? undefined : Number(cursor);
}

/** `rows` has one more than `pageSize` if another page follows. */
export function toPage<Row, Item>(
  rows: Row[],
  { pageSize }: PageQuery,
  show: (row: Row) => Item,
  cursorOf: (row: Row) => string = (row) => (row as { id: string }).id,
): Page<Item> {
  return {
    items: rows.slice(0, pageSize).map(show),
    nextCursor: rows.length > pageSize ? cursorOf(rows[pageSize - 1]!) : null,
  };
}

/** Prisma passes `contains` to LIKE as it is, where `%` and `_` would be wildcards. */
export function likeLiteral(text: string): string {
  return text.replace(/[\\%_]/g, '\\$&');
}

/** Folding case costs Postgres several times as much as the match, and these need none. */
const CASE_SENSITIVE = ['id', 'resourceId', 'hint'];

interface TextFilter {
  contains: string;
  mode: 'default' | 'insensitive';
}

/** An `OR` for rows that have `q`, literally, in one of `fields`. */
export function containing<const Field extends string>(
  q: string | undefined,
  ...fields: Field[]
): Partial<Record<Field, TextFilter>>[] | undefined {
  const text = q?.trim();
  if (!text) return undefined;
  return fields.map((field) => {
    const mode = CASE_SENSITIVE.includes(field) ? 'default' : 'insensitive';
    return { [field]: { contains: likeLiteral(text), mode } } as Record<Field, TextFilter>;
  });
}

/** Begins the cursor of a page that ends among the exact matches. */
const AMONG_EXACT = '_';
const NULLABLE = ['externalId', 'formerExternalId'];

function equalTo(text: string, field: string): object {
  if (CASE_SENSITIVE.includes(field)) return { [field]: text };
  const equal = { [field]: { equals: likeLiteral(text), mode: 'insensitive' } };
  // Where it is NULL, the comparison and its negation would both be unknown.
  return NULLABLE.includes(field) ? { AND: [{ [field]: { not: null } }, equal] } : equal;
}

/**
 * A page of the rows that have `q` in one of `fields`: first those where it is the whole field, then
 * the rest, each newest first. `findMany` applies the arguments that it is given.
 */
export async function exactFirst<Where, Row extends { id: string }>(
  query: PageQuery,
  fields: string[],
  where: Where,
  findMany: (page: {
    where: { AND: [Where, ...object[]] };
    orderBy: { id: 'desc' };
    take: number;
  }) => Promise<Row[]>,
): Promise<Page<Row>> {
  const read = (filter: object, cursor?: string): Promise<Row[]> => {
    const page = newestFirst({ ...query, cursor }, where);
    return findMany({ ...page, where: { AND: [...page.where.AND, filter] } });
  };
  const { cursor, pageSize } = query;
  const text = query.q?.trim();
  if (!text) return toPage(await read({}, cursor), query, (row) => row);

  const isExact = { OR: fields.map((field) => equalTo(text, field)) };
  const isPastExact = cursor !== undefined && !cursor.startsWith(AMONG_EXACT);
  const exact = isPastExact ? [] : await read(isExact, cursor?.slice(AMONG_EXACT.length));
  const isPartial = { OR: containing(text, ...fields), NOT: isExact };
  const partial =
    exact.length > pageSize ? [] : await read(isPartial, isPastExact ? cursor : undefined);
  return toPage(
    [...exact, ...partial],
    query,
    (row) => row,
    (row) => (exact.includes(row) ? AMONG_EXACT : '') + row.id,
  );
}
