import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS } from '@weir/contracts';
import { Jobs, sparingly } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { inTransaction } from '../../platform/postgres/transaction';
import { deleteRows, rowsOf, sql, time, vacuum } from '../../platform/postgres/sql';
import { Settings } from '../../platform/settings';
import { SettledTime } from '../../platform/time/settled-time';
import { MINUTE_MS } from '../../platform/time/units';
import { noteGaps } from './refusal-log.book';

const MAX_ITEMS = 100_000;
const ITEMS_PER_STEP = 20_000;

/** Anyone can send unknown keys, so those have room of their own and push out nothing else. */
const IS_UNKNOWN = sql`(code = 'key_unknown')`;

export const refusalsKeptMs = ({ env }: Pick<Settings, 'env'>): number =>
  env.WEIR_KEEP_REFUSALS_DAYS * DAY_MS;

interface Part {
  tenantId: string;
  isUnknown: boolean;
}

/** Keeps each tenant's refusal log to its newest items of the last days. */
@Injectable()
export class RefusalRetention implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly time: SettledTime,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    const pauseMs = sparingly({ times: 100, minMs: MINUTE_MS, maxMs: 15 * MINUTE_MS });
    this.jobs.repeat('Trimming the refusal log', pauseMs, () => this.run());
  }

  async run(maxItems: number = MAX_ITEMS): Promise<void> {
    const { database } = this;
    const isOld = sql`second < ${time(this.time.nowMs() - refusalsKeptMs(this.settings))}`;
    await deleteRows(database, 'refusal_log', isOld);
    const parts = await rowsOf<Part>(
      database.pools.reports,
      sql`SELECT tenant_id AS "tenantId", ${IS_UNKNOWN} AS "isUnknown" FROM refusal_log
        GROUP BY 1, 2 HAVING count(*) > ${maxItems}`,
    );
    for (const part of parts) while ((await this.trim(part, maxItems)) === ITEMS_PER_STEP);
    // The embedded database has no autovacuum.
    if (database.embedded) await vacuum(database, 'refusal_log, refusal_log_gaps');
  }

  private trim({ tenantId, isUnknown }: Part, maxItems: number): Promise<number> {
    return inTransaction(this.database.pools.reports, async (client) => {
      const [dropped] = await rowsOf<{ count: number; last: Date | null }>(
        client,
        sql`WITH dropped AS (
            DELETE FROM refusal_log WHERE ctid = ANY (ARRAY(
              SELECT ctid FROM refusal_log WHERE tenant_id = ${tenantId} AND ${IS_UNKNOWN} = ${isUnknown}
              ORDER BY second DESC, position DESC OFFSET ${maxItems} LIMIT ${ITEMS_PER_STEP}))
            RETURNING second)
          SELECT count(*)::int, max(second) AS last FROM dropped`,
      );
      const { count, last } = dropped!;
      if (last) await noteGaps(client, new Map([[tenantId, last.getTime() / 1000]]));
      return count;
    });
  }
}
