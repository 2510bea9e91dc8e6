import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Engine } from '@weir/engine';
import { ENGINE } from '../engine';
import { Jobs } from '../jobs/jobs';
import { Log } from '../log';
import { Metrics } from '../metrics';
import { Clock } from './clock';

const CHECK_EVERY_MS = 5000;
const TOLERANCE_MS = 5000;

/** Keeps an idle process's clock with Redis's, and says so when the machine's own disagrees. */
@Injectable()
export class ClockWatch implements OnApplicationBootstrap {
  private disagrees = false;

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (this.clock.overridesRedis) return;
    await this.check();
    this.jobs.repeat('Checking the clock', CHECK_EVERY_MS, () => this.check());
  }

  private async check(): Promise<void> {
    // The reply sets the clock. An outage is reported elsewhere.
    await this.engine.status(this.engine.shards[0]!).catch(() => {});
    const skewMs = Date.now() - this.clock.nowMs();
    this.metrics.clockSkew.set(skewMs / 1000);
    const disagrees = Math.abs(skewMs) > TOLERANCE_MS;
    if (disagrees && !this.disagrees) {
      this.log.warn("This machine's clock disagrees with the stores', which Weir goes by", {
        skewMs,
      });
    }
    this.disagrees = disagrees;
  }
}
