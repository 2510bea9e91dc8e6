/** This process's estimate of Redis's time, corrected by every reply that tells it. */
export class RedisClock {
  private offsetMs = performance.timeOrigin;

  /** A test's `fixedNowMs` replaces Redis's time altogether. */
  constructor(private readonly fixedNowMs?: () => number) {}

  nowMs(): number {
    return this.fixedNowMs?.() ?? Math.floor(performance.now() + this.offsetMs);
  }

  /** Redis's time was `redisMs` at some moment since `sentAt`, a reading of `performance.now()`. */
  observe(redisMs: number, sentAt: number): void {
    const earliest = redisMs - performance.now();
    const latest = redisMs + 1 - sentAt;
    // Running behind is the safe side, as it makes deadlines early.
    if (this.offsetMs < earliest || this.offsetMs > latest) this.offsetMs = earliest;
  }
}
