import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Jobs } from '../jobs/jobs';
import { Clock } from './clock';

const READING_EVERY_MS = 15_000;
const SETTLING_MS = 10 * 60_000;

/**
 * The time to move or delete things by. It is the clock's, except that a jump ahead counts only once
 * it has lasted ten minutes: what was deleted would not come back with the clock.
 */
@Injectable()
export class SettledTime implements OnApplicationBootstrap {
  /** How far the clock has been ahead of this process's monotonic time, oldest first. */
  private readonly offsetsMs: number[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Reading the clock', READING_EVERY_MS, () => Promise.resolve(this.read()));
  }

  nowMs(): number {
    const nowMs = this.clock.nowMs();
    if (this.clock.overridesRedis) return nowMs;
    if (this.offsetsMs.length === 0) this.read();
    return Math.min(nowMs, Math.round(performance.now() + Math.min(...this.offsetsMs)));
  }

  read(): void {
    this.offsetsMs.push(this.clock.nowMs() - performance.now());
    if (this.offsetsMs.length > SETTLING_MS / READING_EVERY_MS) this.offsetsMs.shift();
  }
}
