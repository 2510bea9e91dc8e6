import { forEachCell } from '../usage/storage/demand-cells';

export const QUARTER_SECONDS = 900;

/** One key's demand in a quarter-hour: an entry for each second that has any, in order. */
export interface Trace {
  seconds: Uint16Array;
  calls: number[];
  /** By the index of the meter. */
  amounts: number[][];
}

/** Reads packed cells, which are in no order and may repeat a second, into traces. */
export class TraceReader {
  private readonly seen = new Uint8Array(QUARTER_SECONDS);
  private readonly found = new Uint16Array(QUARTER_SECONDS);
  private readonly calls = new Float64Array(QUARTER_SECONDS);
  private readonly amounts = new Float64Array(QUARTER_SECONDS);

  read(pieces: { meter: string; cells: Buffer }[], meters: string[]): Trace {
    const { seen, found, calls, amounts } = this;
    let count = 0;
    for (const { cells } of pieces) {
      forEachCell(cells, (second, callCount) => {
        if (seen[second] === 0) found[count++] = second;
        seen[second] = 1;
        calls[second]! += callCount;
      });
    }
    const seconds = found.slice(0, count).sort();
    for (const second of seconds) seen[second] = 0;
    const take = (sums: Float64Array): number[] => {
      const taken = new Array<number>(count);
      for (let index = 0; index < count; index++) {
        taken[index] = sums[seconds[index]!]!;
        sums[seconds[index]!] = 0;
      }
      return taken;
    };
    const amountsOf = (meter: string): number[] => {
      for (const piece of pieces.filter((one) => one.meter === meter)) {
        forEachCell(piece.cells, (second, _, amount) => (amounts[second]! += amount));
      }
      return take(amounts);
    };
    return { seconds, calls: take(calls), amounts: meters.map(amountsOf) };
  }
}

/**
 * How many of an entry's calls to take as spread over their second: as many as the next second
 * has. The others are a burst, and come at one instant.
 */
export function steadyCalls({ seconds, calls }: Trace, index: number): number {
  const step = seconds[index] === QUARTER_SECONDS - 1 ? -1 : 1;
  const neighbour = index + step;
  if (neighbour < 0 || neighbour >= seconds.length) return 0;
  if (seconds[neighbour] !== seconds[index]! + step) return 0;
  return Math.min(calls[index]!, calls[neighbour]!);
}
