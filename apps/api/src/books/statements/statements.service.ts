import { Injectable } from '@nestjs/common';
import type { Page, StatementQuery } from '@weir/contracts';
import { NEVER_MS, type Span } from '@weir/engine';
import type { SharedCalendar } from '../../catalog/calendars';
import { toPage } from '../../platform/http/paging';
import { invalidField, notFound } from '../../platform/http/problem';
import { Log } from '../../platform/log';
import { Database } from '../../platform/postgres/database';
import { sql, times } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { mapInPieces, tooLarge } from '../report-output';
import { billingMonths } from '../usage/reports/billing-months';
import { Closing } from './closing.service';
import { draftStatements } from './draft-statements';
import type { StatementRecord } from './statement.view';
import {
  BILLED_TENANT,
  calendarOf,
  lifeWithin,
  monthsOver,
  readLastBilled,
  type TenantMonth,
} from './tenant-months';

const READ_AT_ONCE = 100;
const MAX_IN_FILE = 200_000;
/** The tenant and the start of the month that the last page ended with. */
const CURSOR = /^([a-z]+_[0-9a-z]{20})\.(\d{1,15})$/;
const CLOSING = 'Closing months for a reader';

/** `tenantId` is the caller's scope: one tenant, or all. */
type Selection = Pick<StatementQuery, 'tenantId' | 'period' | 'cursor'>;

const cursorOf = (tenantId: string, startMs: number): string => `${tenantId}.${startMs}`;

@Injectable()
export class Statements {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
    private readonly closing: Closing,
    private readonly log: Log,
  ) {}

  async page(query: Selection & { pageSize: number }): Promise<Page<StatementRecord>> {
    const completeThrough = await this.ledger.catchUp();
    const records = await this.read(await this.months(query, query.pageSize + 1), completeThrough);
    return toPage(
      records,
      query,
      (record) => record,
      ({ tenantId, start }) => cursorOf(tenantId, start.getTime()),
    );
  }

  async all({ tenantId, period }: Selection): Promise<StatementRecord[]> {
    const completeThrough = await this.ledger.catchUp();
    const months = await this.months({ tenantId, period }, MAX_IN_FILE + 1);
    if (months.length <= MAX_IN_FILE) return this.read(months, completeThrough);
    throw tooLarge(MAX_IN_FILE, 'statements', 'Narrow it by tenant or period, or ask for JSON');
  }

  /** The newest tenant first, and its newest month first. */
  private async months(
    { tenantId, period, cursor }: Selection,
    max: number,
  ): Promise<TenantMonth[]> {
    const { prisma } = this.database;
    const [, lastTenantId, lastStartMs] = CURSOR.exec(cursor ?? '') ?? [];
    if (cursor && !lastTenantId) {
      throw invalidField('cursor', 'Must be the nextCursor of an earlier page');
    }
    if (tenantId && !(await prisma.tenant.count({ where: { id: tenantId } }))) {
      throw notFound('tenant');
    }

    const nowMs = this.clock.nowMs();
    const spans = new Map<SharedCalendar, Span>();
    const askedOf = (calendar: SharedCalendar): Span => {
      if (!period) return { startMs: 0, endMs: NEVER_MS };
      if (!spans.has(calendar)) spans.set(calendar, billingMonths(calendar, period, nowMs));
      return spans.get(calendar)!;
    };

    const months: TenantMonth[] = [];
    for (let below: string | undefined; months.length < max;) {
      const tenants = await prisma.tenant.findMany({
        where: { id: { equals: tenantId, lte: lastTenantId, lt: below } },
        orderBy: { id: 'desc' },
        take: READ_AT_ONCE,
        ...BILLED_TENANT,
      });
      const lastBilled = await readLastBilled(prisma, tenants);
      await mapInPieces(tenants, (tenant) => {
        const calendar = calendarOf(tenant);
        const life = lifeWithin(tenant, askedOf(calendar), lastBilled.get(tenant.id) ?? nowMs);
        if (tenant.id === lastTenantId) life.endMs = Math.min(life.endMs, Number(lastStartMs));
        for (const month of monthsOver(calendar, life)) months.push({ ...month, tenant });
      });
      if (tenants.length < READ_AT_ONCE) break;
      below = tenants.at(-1)!.id;
    }
    return months.slice(0, max);
  }

  private async read(months: TenantMonth[], completeThrough: Date): Promise<StatementRecord[]> {
    const records: StatementRecord[] = [];
    for (let first = 0; first < months.length; first += READ_AT_ONCE) {
      const some = months.slice(first, first + READ_AT_ONCE);
      const tenantIds = some.map(({ tenant }) => tenant.id);
      // If Postgres takes no writes, a month that is due can still be read as it stands.
      await this.closing.close(completeThrough, tenantIds).then(
        () => this.log.working(CLOSING),
        (error: unknown) => this.log.failed(CLOSING, error),
      );
      records.push(...(await this.finalOrDraft(some)));
    }
    return records;
  }

  private finalOrDraft(months: TenantMonth[]): Promise<StatementRecord[]> {
    const idOf = ({ tenant, startMs }: TenantMonth): string => cursorOf(tenant.id, startMs);
    return this.database.prisma.$transaction(
      async (tx) => {
        const byId = new Map<string, StatementRecord>();
        const keep = (record: StatementRecord): unknown =>
          byId.set(cursorOf(record.tenantId, record.start.getTime()), record);
        const finals = await tx.$queryRaw<StatementRecord[]>(sql`
          SELECT tenant_id AS "tenantId", start, finish, name, external_id AS "externalId", figures,
            true AS final
          FROM statements JOIN unnest(
            ${months.map(({ tenant }) => tenant.id)}::text[],
            ${times(months.map(({ startMs }) => startMs))}
          ) AS wanted (tenant_id, start) USING (tenant_id, start)`);
        finals.forEach(keep);
        const open = months.filter((month) => !byId.has(idOf(month)));
        (await draftStatements(tx, open, this.closing.sinceMs, this.clock.nowMs())).forEach(keep);
        return months.map((month) => byId.get(idOf(month))!);
      },
      { isolationLevel: 'RepeatableRead' },
    );
  }
}
