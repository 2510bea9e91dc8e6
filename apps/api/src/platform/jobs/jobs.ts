import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Log } from '../log';
import { succeedsWithin } from './waiting';

/**
 * It may follow from how long a run takes, to keep costly work to a share of time. That is the
 * shortest of the last few, since one that merely waited says nothing of its cost. Nor does one
 * that had nothing to do, which it tells by answering false.
 */
type Pause = number | ((runMs: number) => number);

/** A pause of so many `times` a run's length, within bounds. */
export function sparingly(pause: {
  times: number;
  minMs: number;
  maxMs?: number;
}): (runMs: number) => number {
  const { times, minMs, maxMs = Infinity } = pause;
  return (runMs) => Math.min(maxMs, Math.max(minMs, times * runMs));
}

const RUNS_COMPARED = 3;
/** Every job is safe to cut short, and a long one must leave time to save the latest usage. */
const SHUTDOWN_PATIENCE_MS = 3000;

/** Background work that repeats until shutdown. */
@Injectable()
export class Jobs implements BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private readonly loops: Promise<void>[] = [];

  constructor(private readonly log: Log) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Runs `work` after each pause, never overlapping itself. A failure is logged and tried again. */
  repeat(activity: string, pauseMs: Pause, work: () => Promise<unknown>): void {
    this.loops.push(this.loop(activity, pauseMs, work));
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await succeedsWithin(SHUTDOWN_PATIENCE_MS, Promise.all(this.loops));
  }

  private async loop(
    activity: string,
    pauseMs: Pause,
    work: () => Promise<unknown>,
  ): Promise<void> {
    let runsMs = new Array<number>(RUNS_COMPARED).fill(0);
    let costMs = 0;
    while (await this.pause(typeof pauseMs === 'number' ? pauseMs : pauseMs(costMs))) {
      const startedMs = performance.now();
      try {
        const wasIdle = (await work()) === false;
        this.log.working(activity);
        if (!wasIdle) runsMs = [...runsMs.slice(1), performance.now() - startedMs];
        costMs = wasIdle ? 0 : Math.min(...runsMs);
      } catch (error) {
        if (!this.stopping.signal.aborted) this.log.failed(activity, error);
      }
    }
  }

  /** False if shutdown cut it short. */
  private pause(ms: number): Promise<boolean> {
    const { signal } = this.stopping;
    return setTimeout(ms, true, { signal }).catch(() => false);
  }
}
