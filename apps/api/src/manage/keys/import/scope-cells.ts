import { parse } from 'csv-parse/sync';
import { type Cells, filled, isPlaceholder, parsedJson } from './cells';
import { COLUMNS } from './columns';
import { CellFault } from './faults';

const fault = (cause: string): CellFault => new CellFault('scopes', `"scopes" ${cause}`);
const NOT_A_LIST = 'must be a list, as in read,write or ["read","write"] or {read,write}';

/** Between the brackets of a Postgres array or a Python list, items are as in a line of CSV. */
function bracketedItems(text: string, quote: string): string[] {
  try {
    const [items = [], ...rest] = parse(text.slice(1, -1), {
      quote,
      escape: '\\',
      trim: true,
      cast: (item, { quoting }) => {
        if (!quoting && /^(?:null|none)?$|[[\]{}"']/i.test(item)) throw fault(NOT_A_LIST);
        return item;
      },
    }) as string[][];
    if (rest.length === 0) return items;
  } catch {
    // The parser's own message quotes the text.
  }
  throw fault(NOT_A_LIST);
}

function words(text: string): string[] {
  if (isPlaceholder(text)) throw fault('holds a word for nothing; leave it empty for no scopes');
  const items = text.split(/[,;\r\n]/.test(text) ? /[,;\r\n]/ : /\s/).map((item) => item.trim());
  if (items.some((item) => /\s/.test(item))) {
    throw fault('has spaces beside other separators; use one kind, or a JSON list');
  }
  if (items.some((item) => /^[[{(=]|[|"'‘’“”]|^[^[{(]*[\]})]$/.test(item))) throw fault(NOT_A_LIST);
  return items.filter(Boolean);
}

export function readScopes(cells: Cells): unknown {
  const [cell] = filled(cells, COLUMNS.scopes);
  const value = cell?.[1];
  if (typeof value !== 'string') return value;
  if (/^\{.*\}$/s.test(value)) return bracketedItems(value, '"');
  if (/^\[\s*'.*\]$/s.test(value)) return bracketedItems(value, "'");
  return value.startsWith('[') ? parsedJson(cell!) : words(value);
}
