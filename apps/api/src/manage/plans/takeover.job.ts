import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { SYSTEM } from '../../catalog/changes/audit-entry';
import { Changes } from '../../catalog/changes/changes.service';
import { storeTakeovers } from '../../catalog/changes/takeovers';
import { Jobs } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { SettledTime } from '../../platform/time/settled-time';

/** Stores the scheduled plans that have taken over, which are in force already. */
@Injectable()
export class TakeoverJob implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Storing scheduled plans', 10_000, () => this.run());
  }

  async run(): Promise<void> {
    const { tenant, key } = this.database.prisma;
    const dueBy = new Date(this.time.nowMs());
    const due = { where: { nextPlanAt: { lte: dueBy } }, select: { id: true } } as const;
    while (await tenant.findFirst(due)) {
      await this.changes.commit(SYSTEM, (draft) => storeTakeovers(draft, 'tenant', { dueBy }));
    }
    while (await key.findFirst(due)) {
      await this.changes.commit(SYSTEM, (draft) => storeTakeovers(draft, 'key', { dueBy }));
    }
  }
}
