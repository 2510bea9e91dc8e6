import { quoteLongIntegers } from '@weir/contracts';
import { columnsOf, MAX_COLUMNS, repeatedColumn, type SourceRow } from './columns';
import { FileFault, rowFault } from './faults';
import { refuseTooManyRows } from './file-size';
import { isMurmurHash, MURMUR_REFUSAL } from './secret-cells';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    const where = line ? ` at line ${line}` : '';
    throw new FileFault(`The file is not valid JSON${where}. Send a CSV file as text/csv`);
  }
}

/** How Kong, AWS, Unkey and others say that a list goes on. */
const NEXT_PAGE_FIELDS = [
  'next',
  'nextCursor',
  'NextToken',
  'position',
  'cursor',
  'hasMore',
  'has_more',
];

function hasNextPage(json: unknown): boolean {
  if (!isObject(json)) return false;
  return NEXT_PAGE_FIELDS.some((field) => json[field]) || hasNextPage(json.pagination);
}

export function readJsonRows(
  text: string,
  take: (source: SourceRow) => void,
  warn: (warning: string) => void,
): void {
  const json = parseJson(quoteLongIntegers(text));
  const list = isObject(json) ? (json.keys ?? json.data ?? json.items) : json;
  if (!Array.isArray(list)) {
    throw new FileFault(
      'The JSON must be a list of keys, alone or under "keys", "data" or "items"',
    );
  }
  refuseTooManyRows(list.length);
  if (hasNextPage(json)) {
    warn('The file is one page of a longer list. Import the pages after it too.');
  }
  list.forEach((item: unknown, index) => {
    const row = index + 1;
    if (typeof item === 'string' && isMurmurHash(item)) throw rowFault(row, MURMUR_REFUSAL);
    if (!isObject(item))
      throw rowFault(row, 'it must be an object with "name" and "key" or "sha256"');
    const fields = Object.keys(item);
    if (fields.length > MAX_COLUMNS) throw rowFault(row, `it has more than ${MAX_COLUMNS} fields`);
    const columns = columnsOf(fields);
    const repeated = repeatedColumn(columns);
    if (repeated) throw rowFault(row, `two fields are named "${repeated}"`);
    const values = Object.values(item);
    take({
      row,
      headers: fields,
      cells: new Map(columns.map((column, at) => [column, values[at]])),
    });
  });
}
