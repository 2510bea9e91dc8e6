import { sql } from '../../../platform/postgres/sql';

/**
 * A cell is big-endian: the second within its quarter-hour (int16), calls (int32) and the amount
 * asked for (float32). Cells are in no order, and several may have the same second.
 */
export const CELL_BYTES = 10;

/** The cells of a group of usage_deltas. Calls refused before any limit was tried are no demand. */
export const PACKED_CELLS = sql`
  string_agg(
    int2send((date_part('epoch', second)::int8 % 900)::int2)
      || int4send(calls) || float4send(demand::float4),
    ''::bytea
  ) FILTER (WHERE code IN
    ('ok', 'rate_limited', 'cost_too_large', 'budget_exhausted', 'concurrency_limited'))`;

export function forEachCell(
  cells: Buffer,
  visit: (second: number, calls: number, amount: number) => void,
): void {
  const view = new DataView(cells.buffer, cells.byteOffset, cells.length);
  for (let at = 0; at < cells.length; at += CELL_BYTES) {
    visit(view.getInt16(at), view.getInt32(at + 2), view.getFloat32(at + 6));
  }
}
