import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { Calendar, type CalendarSetting, type Midnight } from '@weir/engine';
import { LRUCache } from 'lru-cache';
import { isDeepStrictEqual } from 'node:util';
import { appendChangeQuery, LOCK_REVISION } from '../catalog/changes/change-log';
import { Jobs } from '../platform/jobs/jobs';
import { reasonOf } from '../platform/reason';
import { Database } from '../platform/postgres/database';
import { inTransaction } from '../platform/postgres/transaction';
import { rowsOf, type Sql, sql } from '../platform/postgres/sql';
import { StartupError } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { HOUR_MS, MINUTE_MS } from '../platform/time/units';
import { mapInPieces } from './report-output';

const TENANTS_PER_STEP = 500;
/** A bound that is further than this from any of the calendar's is not one of them, moved. */
const MAX_SHIFT_MS = 12 * HOUR_MS;

type Bound = [period: 'day' | 'week' | 'month', atMs: number];

interface TenantBounds {
  id: string;
  calendar: CalendarSetting[];
  /** Where two disagree, the first wins. */
  bounds: Bound[];
}

/** Bills come first, then budgets, then days. */
function selectBounds(afterId: string): Sql {
  const ofThem = sql`tenant_id IN (SELECT id FROM zoned)`;
  const times = (rank: number, period: string, columns: Sql, rows: Sql): Sql => sql`
    SELECT tenant_id, ${rank}::int, ${period}::text,
      (date_part('epoch', unnest(ARRAY[${columns}])) * 1000)::int8 FROM ${rows} ${ofThem}`;
  const periodEnds = (table: Sql): Sql => sql`
    SELECT tenant_id, 3, replace(period, 'year', 'month'), period_end
    FROM ${table}, split_part(split_part(balance_id, ':', 3), '@', 1) AS period
    WHERE period IN ('day', 'week', 'month', 'year') AND ${ofThem}`;
  return sql`
    WITH zoned AS (
      SELECT id, calendar FROM tenants
      WHERE id > ${afterId} AND calendar @? '$[*] ? (@.timeZone != "UTC")'
      ORDER BY id LIMIT ${TENANTS_PER_STEP}
    ), stored (id, rank, period, at_ms) AS (
      ${times(1, 'month', sql`start, finish`, sql`open_months WHERE`)}
      UNION ${times(2, 'month', sql`start, finish`, sql`statements WHERE`)}
      UNION ${periodEnds(sql`budget_totals`)} UNION ${periodEnds(sql`budget_deltas`)}
      UNION ${times(4, 'month', sql`month_start`, sql`month_sums WHERE`)}
      UNION ${times(5, 'day', sql`start, finish`, sql`usage_days WHERE level = 'tenant' AND`)}
      UNION ${times(6, 'day', sql`day_start, day_finish`, sql`label_deltas JOIN label_tenants ON no = tenant_no WHERE`)}
      UNION SELECT id, 6, 'day', (date_part('epoch', unnest(ARRAY[start, finish])) * 1000)::int8
        FROM zoned JOIN label_tenants ON tenant_id = id, LATERAL (
          SELECT start, finish FROM label_days WHERE tenant_no = no ORDER BY start DESC LIMIT 1) latest)
    SELECT id, calendar, coalesce(json_agg(json_build_array(period, at_ms) ORDER BY rank, at_ms)
      FILTER (WHERE at_ms IS NOT NULL), '[]') AS bounds
    FROM zoned LEFT JOIN stored USING (id) GROUP BY id, calendar ORDER BY id`;
}

/** In one zone every bound is a midnight, and most tenants share theirs. */
const zoneMidnights = new LRUCache<string, Midnight, [string, number]>({
  max: 100_000,
  memoMethod: (_id, _stale, { context: [zone, atMs] }) =>
    Calendar.fixed(zone).nearestBound('day', atMs),
});

/** The bound that a stored one is by today's rules. */
function counterpartOf(settings: CalendarSetting[], [period, atMs]: Bound): Midnight {
  const zone = settings[0]!.timeZone;
  if (settings.every(({ timeZone }) => timeZone === zone)) {
    return zoneMidnights.memo(`${zone} ${atMs}`, { context: [zone, atMs] });
  }
  const calendar = new Calendar(settings);
  const own = calendar.nearestBound(period, atMs);
  // A stored day also ends where a month does.
  const month = period === 'day' ? calendar.nearestBound('month', atMs) : own;
  return Math.abs(month.atMs - atMs) < Math.abs(own.atMs - atMs) ? month : own;
}

/** A tenant's settings with the stored bounds that today's rules would move, if there are new ones. */
async function keepingBounds({
  id,
  calendar,
  bounds,
}: TenantBounds): Promise<CalendarSetting[] | undefined> {
  try {
    for (const { timeZone } of calendar) counterpartOf([{ ...calendar[0]!, timeZone }], ['day', 0]);
  } catch (error) {
    throw new StartupError(
      `This Node cannot follow the tenant ${id}, so use a later one: ${reasonOf(error)}`,
    );
  }
  const kept = structuredClone(calendar);
  const settled = new Set(
    calendar.flatMap(({ timeZone, midnights = {} }) =>
      Object.keys(midnights).map((date) => `${timeZone} ${date}`),
    ),
  );
  await mapInPieces(bounds, (bound) => {
    if (calendar.some(({ restarts, sinceMs }) => restarts && sinceMs === bound[1])) return;
    const { timeZone, date, atMs } = counterpartOf(calendar, bound);
    if (settled.has(`${timeZone} ${date}`) || Math.abs(atMs - bound[1]) >= MAX_SHIFT_MS) return;
    settled.add(`${timeZone} ${date}`);
    if (atMs === bound[1]) return;
    (kept.find((setting) => setting.timeZone === timeZone)!.midnights ??= {})[date] = bound[1];
  });
  return isDeepStrictEqual(kept, calendar) ? undefined : kept;
}

/**
 * Time zone rules come with Node, and change. Bounds of months, days and budgets' periods that were
 * stored under other rules are written into their tenant's calendar, which everything follows.
 */
@Injectable()
export class StoredBounds implements OnModuleInit, OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
  ) {}

  /** Before anything is decided, folded or closed. */
  onModuleInit(): Promise<void> {
    return this.keep(null);
  }

  /** Once more for what was still in the journal, or was stored by processes on other rules. */
  onApplicationBootstrap(): void {
    this.jobs.repeat('Keeping stored bounds', 10 * MINUTE_MS, () =>
      this.keep(process.versions.tz!),
    );
  }

  /** Unless the rules are those on record. They are then recorded as `timeZoneRules`. */
  async keep(timeZoneRules: string | null): Promise<void> {
    const { prisma, pools } = this.database;
    if ((await prisma.installation.findFirstOrThrow()).timeZoneRules === process.versions.tz)
      return;
    let tenants: TenantBounds[] = [];
    do {
      tenants = await rowsOf<TenantBounds>(pools.reports, selectBounds(tenants.at(-1)?.id ?? ''));
      const edits = [];
      for (const tenant of tenants) {
        const kept = await keepingBounds(tenant);
        if (kept) edits.push({ id: tenant.id, kept });
      }
      if (edits.length > 0) await this.store(edits);
    } while (tenants.length === TENANTS_PER_STEP);
    await prisma.installation.updateMany({ data: { timeZoneRules } });
  }

  /** Only midnights are written, so what an edit has done to the settings meanwhile stays. */
  private store(edits: { id: string; kept: CalendarSetting[] }[]): Promise<void> {
    return inTransaction(this.database.pools.reports, async (client) => {
      await client.query(LOCK_REVISION);
      await client.query(
        `UPDATE tenants SET calendar = (
           SELECT jsonb_agg(setting || jsonb_strip_nulls(jsonb_build_object(
             'midnights', kept -> (place::int - 1) -> 'midnights')) ORDER BY place)
           FROM jsonb_array_elements(calendar) WITH ORDINALITY AS settings (setting, place))
         FROM jsonb_to_recordset($1) AS edit (id text, kept jsonb) WHERE tenants.id = edit.id`,
        [JSON.stringify(edits)],
      );
      const touched = edits.map(({ id }) => id);
      await client.query(appendChangeQuery({ touched, adjustments: [] }, this.clock.now()));
    });
  }
}
