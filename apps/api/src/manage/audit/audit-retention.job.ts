import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import { Jobs } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { deleteRows, sql, time, vacuum } from '../../platform/postgres/sql';
import { Settings } from '../../platform/settings';
import { SettledTime } from '../../platform/time/settled-time';
import { HOUR_MS } from '../../platform/time/units';

@Injectable()
export class AuditRetention implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly time: SettledTime,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Dropping old audit events', HOUR_MS, () => this.run());
  }

  async run(): Promise<void> {
    const { database } = this;
    const days = this.settings.env.WEIR_KEEP_AUDIT_DAYS;
    if (days === undefined) return;
    const isOld = sql`created_at < ${time(this.time.nowMs() - days * DAY_MS)}`;
    await deleteRows(database, 'audit_events', isOld);
    // The embedded database has no autovacuum.
    if (database.embedded) await vacuum(database, 'audit_events');
  }
}
