import { quoteLongIntegers } from '@weir/contracts';
import type { SourceRow } from './columns';
import { CellFault } from './faults';

export type Cells = SourceRow['cells'];
export type Cell = [column: string, value: unknown];

const FAILED_FORMULA =
  /^(?:#(?:N\/A|(?:VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV\/0)!|NAME\?|#{3,})|Err:\d{3})$/;

/** Whether a cell is empty, also as database exports spell that. */
export function saysNothing(text: string): boolean {
  return /^(?:|null|\(null\)|<null>|\[null\]|\\N)$/i.test(text);
}

function valueOf(cells: Cells, column: string): unknown {
  const value = cells.get(column);
  if (typeof value !== 'string') return value ?? undefined;
  const text = value.trim();
  if (FAILED_FORMULA.test(text)) {
    throw new CellFault(column, `"${column}" holds a spreadsheet's error in place of its value`);
  }
  return saysNothing(text) ? undefined : text;
}

/** Those of `columns` that have a value in this row, each with that value. */
export function filled(cells: Cells, columns: readonly string[]): Cell[] {
  return columns
    .filter((column) => cells.has(column))
    .map((column): Cell => [column, valueOf(cells, column)])
    .filter(([, value]) => value !== undefined);
}

/** The value that several names for one column agree on. */
export function agreed<Value>(
  cells: Cells,
  columns: readonly string[],
  read: (cell: Cell) => Value,
): Value | undefined {
  const [first, ...others] = filled(cells, columns);
  const rival = others.find(([, value]) => JSON.stringify(value) !== JSON.stringify(first![1]));
  if (!rival) return first && read(first);
  throw new CellFault(
    first![0],
    `"${first![0]}" and "${rival[0]}" differ, and either could be meant; remove or rename the other`,
  );
}

/** How people and programs write "nothing". It is no time, but says nothing sure of anything else. */
export function isPlaceholder(text: string): boolean {
  return /^(?:n\/?a|none|nil|nan|nat|undefined|<na>|<nil>|[-–—]+)$/i.test(text);
}

/** A CSV cell can hold a list or an object only as JSON text. */
export function parsedJson([column, value]: Cell): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(quoteLongIntegers(value));
  } catch {
    throw new CellFault(column, `"${column}" is not valid JSON`);
  }
}
