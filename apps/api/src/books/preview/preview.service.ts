import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Limit, Preview } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { plansOpenTo } from '../../access/ownership';
import { requireWholeLimits } from '../../catalog/changes/whole-chains';
import { notFound } from '../../platform/http/problem';
import { PassingThread } from '../../platform/jobs/passing-thread';
import { Turns } from '../../platform/jobs/turns';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { Compaction } from '../usage/storage/compaction.service';
import { estimate, type Estimator } from './estimate';
import { changesNotReplayed } from './gauges';
import { withoutFigures } from './preview.view';

@Injectable()
export class PreviewService implements OnApplicationShutdown {
  private readonly thread: PassingThread<Estimator>;
  private readonly turns = new Turns({ eachTenant: 1, allTenants: 2, platform: 1 });

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
    private readonly compaction: Compaction,
    settings: Settings,
  ) {
    this.thread = new PassingThread(settings.asset('preview.worker.mjs'), {
      workerData: settings.env,
    });
  }

  onApplicationShutdown(): Promise<void> {
    return this.thread.stop();
  }

  async preview(caller: Caller, planId: string, proposed: Limit[]): Promise<Preview> {
    const { database } = this;
    const tenantId = tenantScope(caller);
    const where = { id: planId, ...plansOpenTo(tenantId) };
    const plan = await database.prisma.plan.findFirst({ where });
    if (!plan) throw notFound('plan');
    requireWholeLimits(proposed);
    const current = plan.limits as Limit[];
    const notReplayed = changesNotReplayed(current, proposed);
    if (notReplayed.length > 0) return withoutFigures(notReplayed, this.clock.nowMs());

    return this.turns.run(caller.tenantId, async () => {
      await this.ledger.catchUp();
      await this.ledger.compactTotals(tenantId);
      await this.compaction.run();
      const proposal = { planId, tenantId, current, proposed, nowMs: this.clock.nowMs() };
      // The embedded Postgres has a single connection, which is this thread's.
      return database.embedded
        ? estimate(database, proposal)
        : this.thread.use((remote) => remote.estimate(proposal));
    });
  }
}
