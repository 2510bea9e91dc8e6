import { stringify } from 'csv-stringify/sync';

export const MAX_CELLS = 50_000_000;
/** Tells Excel that the file is UTF-8. */
const BOM = '\uFEFF';
const CELLS_PER_PIECE = 1000;

export type Column<Row> = [title: string, cellOf: (row: Row) => string | null | undefined];

/** A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
export function asText(text: string | null | undefined): string | undefined {
  return text?.replace(/^(?=[\t\r\n]|\s*[-=+@－＝＋＠])/, "'");
}

function lines(records: unknown[][]): string {
  // Quoted, a semicolon or tab starts no new cell where that is the separator.
  return stringify(records, { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ });
}

export function* table<Row>(columns: Column<Row>[], rows: Iterable<Row>): Generator<string> {
  yield BOM + lines([columns.map(([title]) => title)]);
  const records: unknown[][] = [];
  for (const row of rows) {
    records.push(columns.map(([, cellOf]) => cellOf(row)));
    if (records.length * columns.length >= CELLS_PER_PIECE) yield lines(records.splice(0));
  }
  yield lines(records);
}
