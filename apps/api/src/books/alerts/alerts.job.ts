import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import { Jobs, sparingly } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { SettledTime } from '../../platform/time/settled-time';
import { QUARTER_MS } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { dropOldUnpricedCalls } from '../unpriced/unpriced-calls';

/** Has the ledger's thread stamp budgets and scan for alerts, and forgets alerts that cannot be raised again. */
@Injectable()
export class AlertJobs implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly ledger: Ledger,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Stamping budgets', 15_000, () => this.ledger.runBookJob('stamps'));
    this.jobs.repeat('Scanning for alerts', 2000, () => this.ledger.runBookJob('recentAlerts'));
    this.jobs.repeat(
      'Sweeping for alerts',
      sparingly({ times: 10, minMs: 2000, maxMs: 30_000 }),
      () => this.ledger.runBookJob('alerts'),
    );
    this.jobs.repeat('Dropping old unpriced calls', QUARTER_MS, () =>
      dropOldUnpricedCalls(this.database.prisma, this.time.nowMs()),
    );
    this.jobs.repeat('Dropping old alerts', QUARTER_MS, () =>
      this.database.prisma.alert.deleteMany({
        where: { expiresAt: { lt: new Date(this.time.nowMs() - DAY_MS) } },
      }),
    );
  }
}
