import { succeedsWithin } from './waiting';

/**
 * Lets callers wait for slow work, but all of them only until `patienceMs` after it began. So work
 * that hangs on a silent store delays the first few callers, and not every one by that much.
 */
export class SharedWaits {
  private readonly waits = new Map<string, Promise<boolean>>();

  constructor(private readonly patienceMs: number) {}

  /** Whether the work of this name succeeds in time. It is started unless it is under way. */
  succeeds(name: string, start: () => Promise<unknown>): Promise<boolean> {
    let wait = this.waits.get(name);
    if (!wait) {
      const work = start().finally(() => this.waits.delete(name));
      this.waits.set(name, (wait = succeedsWithin(this.patienceMs, work)));
    }
    return wait;
  }
}
