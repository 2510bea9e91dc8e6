import { setImmediate } from 'node:timers/promises';

const SHORTEST_MS = 0.5;
const LONGEST_MS = 8;

/**
 * Paces work that shares the event loop with decisions. A decision takes several turns of the loop,
 * so slices are short. They grow with the turns, so that the work keeps up under heavy load.
 */
export class TimeSlices {
  private endsAt = performance.now() + SHORTEST_MS;

  isSpent(): boolean {
    return performance.now() > this.endsAt;
  }

  async next(): Promise<void> {
    const pausedAt = performance.now();
    await setImmediate();
    const now = performance.now();
    this.endsAt = now + Math.min(LONGEST_MS, Math.max(SHORTEST_MS, now - pausedAt));
  }
}
