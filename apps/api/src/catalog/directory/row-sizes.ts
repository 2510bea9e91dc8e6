// Roughly what a cached row takes in memory, once calls have met its limits.
import type { KeyRow, PlanRow } from '../owners/lookup-query';

/** With its matcher and its place in an index. */
const PATTERN_BYTES = 450;
/** A row that counted for more than a cache holds could never be used. */
const MAX_ROW_BYTES = 16 * 2 ** 20;

/** Of JSON that holds limits. A comma stands for a pattern, as parsing to count them would be slow. */
function parsedBytesOf(json: string): number {
  const patterns = /"(when|unless)":/.test(json) ? json.split(',').length : 0;
  return Math.min(MAX_ROW_BYTES, json.length + patterns * PATTERN_BYTES);
}

export function bytesOfKey({ bytes, limits }: KeyRow): number {
  return bytes + parsedBytesOf(limits);
}

export function bytesOfPlan(plan: PlanRow): number {
  return parsedBytesOf(JSON.stringify(plan));
}
