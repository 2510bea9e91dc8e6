import { setImmediate } from 'node:timers/promises';

/**
 * Paces work that shares the event loop with decisions, each of which takes several turns of it.
 * Within its bounds a slice lasts as long as the turn before, so that the work keeps up under load.
 */
export class TimeSlices {
  private endsAt: number;

  constructor(
    private readonly shortestMs: number,
    private readonly longestMs: number = shortestMs,
  ) {
    this.endsAt = performance.now() + shortestMs;
  }

  isSpent(): boolean {
    return performance.now() > this.endsAt;
  }

  async next(): Promise<void> {
    const pausedAt = performance.now();
    await setImmediate();
    const now = performance.now();
    this.endsAt = now + Math.min(this.longestMs, Math.max(this.shortestMs, now - pausedAt));
  }
}
