import type { Span } from '@weir/engine';
import { QUARTER_MS } from '../../platform/time/units';
import type { DemandSurvey } from './demand.query';

/** A replay takes the latest quarter-hours that fit in this many cells, and at least one. */
const MAX_CELLS = 30_000_000;
const CELLS_PER_READ = 200_000;

export interface Reads {
  fromMs: number;
  shortened: boolean;
  /** Oldest first, each small enough to hold in memory. */
  spans: Span[];
}

export function planReads(quarters: DemandSurvey['quarters'], dayStartMs: number): Reads {
  const spans: Span[] = [];
  let total = 0;
  let inSpan = Infinity;
  for (const { startMs, cells } of [...quarters].reverse()) {
    total += cells;
    if (total > MAX_CELLS && spans[0]) return { fromMs: spans[0].startMs, shortened: true, spans };
    inSpan += cells;
    if (inSpan <= CELLS_PER_READ) {
      spans[0]!.startMs = startMs;
    } else {
      spans.unshift({ startMs, endMs: startMs + QUARTER_MS });
      inSpan = cells;
    }
  }
  return { fromMs: dayStartMs, shortened: false, spans };
}
