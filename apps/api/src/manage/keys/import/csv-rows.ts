import { CsvError, type Options, parse } from 'csv-parse/sync';
import {
  columnsOf,
  MAX_COLUMNS,
  namesKeys,
  repeatedColumn,
  restrictsKey,
  type SourceRow,
} from './columns';
import { FileFault, rowFault } from './faults';
import { refuseTooManyRows } from './file-size';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_LINE = 50;
const MAX_ROW_CHARACTERS = 65_536;

const DIALECT: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  skip_empty_lines: true,
  trim: true,
  max_record_size: MAX_ROW_CHARACTERS,
};

interface Header {
  line: number;
  text: string;
  delimiter: string;
  cells: string[];
}

/** The first line that names the columns. Whatever stands above it is a title. */
function findHeader(text: string): Header {
  for (const [index, line] of text.split(/\r\n|\n|\r/, MAX_HEADER_LINE).entries()) {
    for (const delimiter of DELIMITERS) {
      const options = { ...DIALECT, delimiter, skip_records_with_error: true };
      const [cells] = parse(line.slice(0, MAX_ROW_CHARACTERS), options) as string[][];
      if (cells && namesKeys(columnsOf(cells)))
        return { line: index + 1, text: line, delimiter, cells };
    }
  }
  throw new FileFault(
    `None of the first ${MAX_HEADER_LINE} lines is a header with "name" and either "key" or "sha256"`,
  );
}

/** AWS allows a list in single quotes, `'a,b'`, which CSV takes for several cells. */
function joinSingleQuoted(cells: string[]): string[] {
  const first = cells.findIndex((cell) => /^'[^']*$/.test(cell));
  const last = cells.findIndex((cell, index) => index > first && cell.endsWith("'"));
  if (first < 0 || last < 0) return cells;
  return [...cells.slice(0, first), cells.slice(first, last + 1).join(), ...cells.slice(last + 1)];
}

function cellsByColumn(columns: string[], given: string[], row: number): SourceRow['cells'] {
  const cells = given.length > columns.length ? joinSingleQuoted(given) : given;
  if (cells.slice(columns.length).some(Boolean)) {
    throw rowFault(row, 'it has more cells than the header; quote a cell that holds the delimiter');
  }
  const lost = columns.slice(cells.length).find(restrictsKey);
  if (lost) throw rowFault(row, `it ends before the "${lost}" column`);
  return new Map(columns.map((column, index) => [column, cells[index]]));
}

/** How many rows hold a key. It is many times quicker than parsing them. */
function countRows(body: string, header: Header): number {
  let count = 0;
  let isQuoted = false;
  for (const [line] of body.matchAll(/[^\r\n]+/g)) {
    if (!isQuoted && /[^\s",;|]/.test(line) && line !== header.text) count++;
    for (let at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) isQuoted = !isQuoted;
  }
  return count;
}

/** Hands over each row below the header, leaving out blank rows and repeats of the header. */
export function readCsvRows(text: string, take: (source: SourceRow) => void): void {
  const header = findHeader(text);
  if (header.cells.length > MAX_COLUMNS) {
    throw rowFault(header.line, `it has more than ${MAX_COLUMNS} columns`);
  }
  const columns = columnsOf(header.cells);
  const repeated = repeatedColumn(columns);
  if (repeated) throw rowFault(header.line, `two columns are named "${repeated}"`);

  const throughHeader = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r|$)){${header.line}}`);
  const body = text.replace(throughHeader, '');
  refuseTooManyRows(countRows(body, header));
  let records = 0;
  try {
    parse(body, {
      ...DIALECT,
      delimiter: header.delimiter,
      on_record: (cells: string[], { empty_lines }) => {
        const row = header.line + ++records + empty_lines;
        const isHeader = header.cells.every((cell, index) => cell === cells[index]);
        if (cells.some(Boolean) && !isHeader) {
          take({ row, headers: header.cells, cells: cellsByColumn(columns, cells, row) });
        }
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw rowFault(
      header.line + records + Number(error.empty_lines) + 1,
      error.code === 'CSV_MAX_RECORD_SIZE'
        ? `it is longer than ${MAX_ROW_CHARACTERS} characters, or a quote (") is never closed`
        : 'a quote (") is out of place; quote the whole cell, and double the quotes inside it',
    );
  }
}
