import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { splitLogAt } from '../../books/call-log/call-log.book';
import { sharedCalendar } from '../../catalog/calendars';
import { SYSTEM } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes } from '../../catalog/changes/changes.service';
import { Jobs } from '../../platform/jobs/jobs';
import { SharedWaits } from '../../platform/jobs/shared-waits';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { carryGrants } from './carried-grants';

const CALL_PATIENCE_MS = 500;

/** Does what follows a tenant's earliest unfinished restart, if all that came before it is known. */
async function finishRestart(draft: ChangeDraft, id: string, knownThrough: Date): Promise<void> {
  const { tx } = draft;
  const tenant = await tx.tenant.findFirst({ where: { id, restartDueAt: { lte: knownThrough } } });
  if (!tenant) return;
  const at = tenant.restartDueAt!;
  const calendar = sharedCalendar(JSON.stringify(tenant.calendar));
  await carryGrants(draft, tenant, calendar, +at);
  await splitLogAt(tx, id, at);
  await tx.openMonth.updateMany({
    where: { tenantId: id, start: { lt: at }, finish: { gt: at } },
    data: { finish: at },
  });
  const nextMs = calendar.restartsMs.find((restartMs) => restartMs > +at);
  await tx.tenant.update({
    where: { id },
    data: { restartDueAt: nextMs ? new Date(nextMs) : null },
  });
  draft.touch(id);
}

/** A month restarts by the clock. Its unspent grants can follow only once its usage is all in. */
@Injectable()
export class Restarts implements OnApplicationBootstrap {
  private readonly waits: SharedWaits;

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
    settings: Settings,
  ) {
    this.waits = new SharedWaits(Math.max(CALL_PATIENCE_MS, settings.env.WEIR_REDIS_TIMEOUT_MS));
  }

  onApplicationBootstrap(): void {
    this.jobs.repeat('Finishing restarts of the month', 1000, () => this.finish());
  }

  /** For calls, which would otherwise lack the credit. They go on without it if a store is away. */
  waitFor(tenantId: string): Promise<boolean> {
    return this.waits.succeeds(tenantId, async () => {
      await this.finish(tenantId);
      // Another process may have committed it a moment ago.
      await this.ledger.raiseFence();
    });
  }

  /** Of one tenant, or of all. */
  async finish(tenantId?: string): Promise<void> {
    const findDue = (dueBy: Date): Promise<{ id: string } | null> =>
      this.database.prisma.tenant.findFirst({
        where: { id: tenantId, restartDueAt: { lte: dueBy } },
        select: { id: true },
      });
    const now = this.clock.now();
    if (!(await findDue(now))) return;
    // Calls that an engine decides before it hears of the restart belong to the month that ended.
    await this.ledger.raiseFence();
    if (!(await this.ledger.isCaughtUp(tenantId))) return;
    for (let due = await findDue(now); due; due = await findDue(now)) {
      const { id } = due;
      await this.changes.commit(SYSTEM, (draft) => finishRestart(draft, id, now));
    }
  }
}
