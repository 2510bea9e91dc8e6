import type { SourceRow } from './columns';

export type Cells = SourceRow['cells'];

/** Undefined for an empty cell, also as database exports spell one. */
export function valueOf(cells: Cells, column: string): unknown {
  const value = cells.get(column);
  if (typeof value !== 'string') return value ?? undefined;
  const text = value.trim();
  return ['', 'NULL', 'null', '\\N'].includes(text) ? undefined : text;
}

/** Those of `columns` that have a value in this row, each with that value. */
export function filled(cells: Cells, columns: readonly string[]): [string, unknown][] {
  return columns
    .filter((column) => cells.has(column))
    .map((column): [string, unknown] => [column, valueOf(cells, column)])
    .filter(([, value]) => value !== undefined);
}
