import { Injectable } from '@nestjs/common';
import type { RefusalLog, RefusalLogQuery, RefusedCall } from '@weir/contracts';
import type pg from 'pg';
import type { Caller } from '../../access/caller';
import { UTC_CALENDAR } from '../../catalog/calendars';
import { toPage } from '../../platform/http/paging';
import { invalidField } from '../../platform/http/problem';
import { Database } from '../../platform/postgres/database';
import { inTransaction } from '../../platform/postgres/transaction';
import { andEquals, empty, rowsOf, type Sql, sql, time } from '../../platform/postgres/sql';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { floorTo, iso } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { mapInPieces } from '../report-output';
import { SHADOW_PREFIX } from '../usage/dimensions';
import { calendarsOf, type Scope, scopeOf } from '../usage/report-scope';
import { askedSpan, envelopeOf, type Window } from '../usage/reports/coverage';
import { inWindows } from '../usage/reports/facts.sql';
import { andMatching, hasLabels } from '../usage/reports/filters.sql';
import type { RefusalDetails } from './refusal-log.book';
import { refusalsKeptMs } from './refusal-retention.job';

const CURSOR = /^(\d{1,11})-(\d{1,18})$/;

interface LogRow extends Omit<RefusedCall, 'at' | 'shadow' | keyof RefusalDetails> {
  cursor: string;
  details: RefusalDetails;
}

function after(cursor: string | undefined): Sql {
  if (cursor === undefined) return empty;
  const [, seconds, position] = CURSOR.exec(cursor) ?? [];
  if (!position) throw invalidField('cursor', 'Must be the nextCursor of an earlier page');
  const second = time(Number(seconds) * 1000);
  return sql`AND second <= ${second} AND (second < ${second} OR position < ${position}::int8)`;
}

/** One row more than `pageSize`, if another page follows. */
function readLogRows(
  client: pg.ClientBase,
  scope: Scope,
  windows: Window[],
  { cursor, pageSize }: RefusalLogQuery,
): Promise<LogRow[]> {
  return rowsOf<LogRow>(
    client,
    sql`SELECT extract(epoch FROM second)::int8 || '-' || position AS cursor, code, count::float8,
        nullif(tenant_id, '') AS "tenantId",
        (SELECT name FROM tenants WHERE id = page.tenant_id) AS "tenantName",
        nullif(key_id, '') AS "keyId", (SELECT name FROM keys WHERE id = page.key_id) AS "keyName",
        nullif(limit_plan_id, '') AS "planId",
        (SELECT name FROM plans WHERE id = page.limit_plan_id) AS "planName",
        nullif(plan_version, 0) AS "planVersion", labels, details
      FROM (
        SELECT * FROM refusal_log u
        WHERE count > 0 AND ${inWindows(sql`second`, scope, windows)} ${andMatching(scope)} ${after(cursor)}
          ${scope.labels ? sql`AND ${hasLabels(scope.labels)}` : empty}
        ORDER BY second DESC, position DESC LIMIT ${pageSize + 1}
      ) page ORDER BY second DESC, position DESC`,
  );
}

function refusedCallOf({ cursor: _, code, details, ...row }: LogRow): RefusedCall {
  const { atMs, ...rest } = details;
  return {
    at: iso(atMs),
    code: code.replace(SHADOW_PREFIX, ''),
    shadow: code.startsWith(SHADOW_PREFIX),
    ...row,
    ...rest,
  };
}

/** The last second, from `fromMs` on, of which items were dropped for room. */
async function readLastGap(
  client: pg.ClientBase,
  { tenantId }: Scope,
  fromMs: number,
): Promise<Date | null> {
  const [row] = await rowsOf<{ second: Date | null }>(
    client,
    sql`SELECT max(second) AS second FROM refusal_log_gaps
      WHERE second >= ${time(fromMs)} ${andEquals(sql`tenant_id`, tenantId)}`,
  );
  return row!.second;
}

@Injectable()
export class RefusalLogService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly settings: Settings,
    private readonly ledger: Ledger,
  ) {}

  async page(caller: Caller, query: RefusalLogQuery): Promise<RefusalLog> {
    const scope = await scopeOf(this.database, caller, query);
    await this.ledger.catchUp();
    const nowMs = this.clock.nowMs();

    return inTransaction(this.database.pools.reports, async (client) => {
      await client.query('SET LOCAL jit = off');
      const calendars = query.period ? await calendarsOf(client, scope) : [UTC_CALENDAR];
      const windows = await mapInPieces(calendars, (calendar) => {
        const { startMs, endMs } = askedSpan(query, calendar, nowMs, refusalsKeptMs(this.settings));
        const keptMs = Math.max(startMs, nowMs - refusalsKeptMs(this.settings));
        return { calendar, startMs: floorTo(1000, keptMs), endMs };
      });
      const rows = await readLogRows(client, scope, windows, query);
      const gap = await readLastGap(client, scope, envelopeOf(windows).startMs);
      return {
        ...toPage(rows, query, refusedCallOf, ({ cursor }) => cursor),
        droppedThrough: gap?.toISOString(),
      };
    });
  }
}
