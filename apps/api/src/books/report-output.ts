// How any report leaves: in pieces, as CSV, or refused for its size.
import { DOLLAR_METER } from '@weir/contracts';
import { stringify } from 'csv-stringify/sync';
import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';
import { invalidField, ProblemError } from '../platform/http/problem';
import { TimeSlices } from '../platform/jobs/time-slices';

const SHORTEST_SLICE_MS = 0.25;
const LONGEST_SLICE_MS = 4;

export function reportSlices(): TimeSlices {
  return new TimeSlices(SHORTEST_SLICE_MS, LONGEST_SLICE_MS);
}

/** Maps a list a piece at a time, letting decisions through between pieces. */
export async function mapInPieces<Item, Result>(
  items: Item[],
  map: (item: Item) => Result,
): Promise<Result[]> {
  const slices = reportSlices();
  const results: Result[] = [];
  for (const item of items) {
    results.push(map(item));
    if (slices.isSpent()) await slices.next();
  }
  return results;
}

/** Makes text only as fast as the client takes it, letting decisions through between pieces. */
export function streamInPieces(parts: Iterable<string>): Readable {
  async function* pieces(): AsyncGenerator<string> {
    const slices = reportSlices();
    let piece = '';
    for (const part of parts) {
      piece += part;
      if (!slices.isSpent()) continue;
      yield piece;
      piece = '';
      await slices.next();
    }
    yield piece;
  }
  return Readable.from(pieces(), { objectMode: false });
}

export function sendJson(reply: FastifyReply, parts: Iterable<string>): Readable {
  reply.type('application/json; charset=utf-8');
  return streamInPieces(parts);
}

export function sendCsv(
  reply: FastifyReply,
  nameParts: (string | undefined)[],
  parts: Iterable<string> | AsyncIterable<string>,
): Readable {
  const name = encodeURIComponent(nameParts.filter(Boolean).join('-'));
  reply.type('text/csv; charset=utf-8');
  reply.header('content-disposition', `attachment; filename="${name}.csv"`);
  return Symbol.iterator in parts
    ? streamInPieces(parts)
    : Readable.from(parts, { objectMode: false });
}

/** Refuses a report for having more than `max` of something. */
export function tooLarge(max: number, what: string, remedy: string): ProblemError {
  const detail = `The report would have more than ${max.toLocaleString('en')} ${what}. ${remedy}.`;
  return new ProblemError('invalid_request', detail);
}

export const MAX_CELLS = 50_000_000;
/** Tells Excel that the file is UTF-8. */
const BOM = '\uFEFF';
const CELLS_PER_PIECE = 1000;

export type Column<Row> = [title: string, cellOf: (row: Row) => string | null | undefined];

/** A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
export function asText(text: string | null | undefined): string | undefined {
  return text?.replace(/^(?=[\t\r\n]|\s*[-=+@－＝＋＠])/, "'");
}

export function refuseDollarsInJson(query: { format: string; dollars?: boolean }): void {
  if (query.dollars && query.format !== 'csv') throw invalidField('dollars', 'Needs format=csv');
}

/** A column of figures, in dollars if its title ends in their meter. Only the point moves. */
export function inDollars<Row>([title, cellOf]: Column<Row>): Column<Row> {
  if (!title.endsWith(`.${DOLLAR_METER}`)) return [title, cellOf];
  const withPoint = (digits: string): string => digits.padStart(7, '0').replace(/\d{6}$/, '.$&');
  return [
    title.replace(/\w+$/, 'dollars').replace(/^(late\.)?cost\./, '$1'),
    (row) => cellOf(row)?.replace(/\d+/, withPoint),
  ];
}

function lines(records: unknown[][]): string {
  // Quoted, a semicolon or tab starts no new cell where that is the separator.
  return stringify(records, { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ });
}

export function csvRows<Row>(columns: Column<Row>[], rows: Row[]): string {
  return lines(rows.map((row) => columns.map(([, cellOf]) => cellOf(row))));
}

export function* table<Row>(columns: Column<Row>[], rows: Iterable<Row>): Generator<string> {
  yield BOM + lines([columns.map(([title]) => title)]);
  const piece: Row[] = [];
  for (const row of rows) {
    if (piece.push(row) * columns.length >= CELLS_PER_PIECE)
      yield csvRows(columns, piece.splice(0));
  }
  yield csvRows(columns, piece);
}
