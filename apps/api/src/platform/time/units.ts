export const MINUTE_MS = 60_000;
export const QUARTER_MS = 15 * MINUTE_MS;
export const HOUR_MS = 60 * MINUTE_MS;

export function floorTo(stepMs: number, atMs: number): number {
  return Math.floor(atMs / stepMs) * stepMs;
}

export function ceilTo(stepMs: number, atMs: number): number {
  return Math.ceil(atMs / stepMs) * stepMs;
}

/** The multiples of `stepMs` in `[fromMs, toMs)`. */
export function stepsIn(stepMs: number, fromMs: number, toMs: number): number[] {
  const steps: number[] = [];
  for (let atMs = ceilTo(stepMs, fromMs); atMs < toMs; atMs += stepMs) steps.push(atMs);
  return steps;
}

export function iso(atMs: number): string {
  return new Date(atMs).toISOString();
}
