import { Injectable } from '@nestjs/common';
import { type CallLogQuery, DAY_MS, type LoggedCall, type Page } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Readable } from 'node:stream';
import type { Caller } from '../../access/caller';
import { UTC_CALENDAR } from '../../catalog/calendars';
import { toPage } from '../../platform/http/paging';
import { invalidField } from '../../platform/http/problem';
import { Database } from '../../platform/postgres/database';
import { inTransaction } from '../../platform/postgres/transaction';
import { empty, raw, rowsOf, type Sql, sql, time } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { calendarsOf, scopeOf } from '../usage/report-scope';
import {
  asText,
  type Column,
  csvRows,
  mapInPieces,
  sendCsv,
  table,
  tooLarge,
} from '../report-output';
import { askedSpan } from '../usage/reports/coverage';
import { inWindows } from '../usage/reports/facts.sql';
import { andMatching, hasLabels } from '../usage/reports/filters.sql';

const LONGEST_KEPT_MS = 400 * DAY_MS;
const CSV_PAGE_SIZE = 1000;
const MAX_COLUMNS = 1000;
const CURSOR = /^(\d{1,14})-(\d{1,18})$/;

interface Row extends Omit<LoggedCall, 'at' | 'idempotencyKey'> {
  at: Date;
  position: string;
  idempotencyKey: string | null;
}

const cursorOf = ({ at, position }: Row): string => `${at.getTime()}-${position}`;

function past(cursor: string | undefined, order: 'ASC' | 'DESC'): Sql {
  if (cursor === undefined) return empty;
  const [, atMs, position] = CURSOR.exec(cursor) ?? [];
  if (!position) throw invalidField('cursor', 'Must be the nextCursor of an earlier page');
  const comparison = raw(order === 'ASC' ? '>' : '<');
  return sql`AND (at, position) ${comparison} (${time(Number(atMs))}, ${position}::int8)`;
}

function callOf({ at, position, idempotencyKey, ...row }: Row, hidden: string[]): LoggedCall {
  for (const name of hidden) delete row.labels[name];
  return { at: at.toISOString(), ...row, idempotencyKey: idempotencyKey ?? undefined };
}

@Injectable()
export class CallLog {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
  ) {}

  /** `hidden` names the labels that the reader may not see. */
  async answer(
    caller: Caller,
    query: CallLogQuery,
    reply: FastifyReply,
    hidden: string[] = [],
  ): Promise<Page<LoggedCall> | Readable> {
    if (query.format === 'json') return this.page(caller, query, hidden);
    const name = ['calls', query.tenantId, query.period];
    return sendCsv(reply, name, await this.csv(caller, query, hidden));
  }

  private async page(
    caller: Caller,
    query: CallLogQuery,
    hidden: string[],
  ): Promise<Page<LoggedCall>> {
    const selected = await this.selection(caller, query);
    const rows = await this.read(selected, 'DESC', query.cursor, query.pageSize + 1);
    return toPage(rows, query, (row) => callOf(row, hidden), cursorOf);
  }

  /** Has a column for each label, meter and budget, and reads a page at a time however long it is. */
  private async csv(
    caller: Caller,
    query: CallLogQuery,
    hidden: string[],
  ): Promise<AsyncIterable<string>> {
    const selected = await this.selection(caller, query);
    const columns = await this.columnsOf(selected, hidden);
    const read = (cursor?: string): Promise<Row[]> =>
      this.read(selected, 'ASC', cursor, CSV_PAGE_SIZE);
    return (async function* (): AsyncGenerator<string> {
      yield* table(columns, []);
      for (let rows = await read(); rows.length > 0; rows = await read(cursorOf(rows.at(-1)!))) {
        yield (await mapInPieces(rows, (row) => csvRows(columns, [row]))).join('');
      }
    })();
  }

  /** The rows of `call_log u` that a query asks for, as of now. */
  private async selection(caller: Caller, query: CallLogQuery): Promise<Sql> {
    const scope = await scopeOf(this.database, caller, query);
    await this.ledger.catchUp();
    const nowMs = this.clock.nowMs();
    return inTransaction(this.database.pools.reports, async (client) => {
      const calendars = query.period ? await calendarsOf(client, scope) : [UTC_CALENDAR];
      const windows = await mapInPieces(calendars, (calendar) => {
        return { calendar, ...askedSpan(query, calendar, nowMs, LONGEST_KEPT_MS) };
      });
      return sql`FROM call_log u
        WHERE keep_until > ${time(nowMs)} AND at <= ${time(nowMs)}
          AND ${inWindows(sql`at`, scope, windows)} ${andMatching(scope)}
          ${scope.labels ? sql`AND ${hasLabels(scope.labels)}` : empty}`;
    });
  }

  private read(
    selected: Sql,
    order: 'ASC' | 'DESC',
    cursor: string | undefined,
    count: number,
  ): Promise<Row[]> {
    return rowsOf<Row>(
      this.database.pools.reports,
      sql`SELECT at, position, tenant_id AS "tenantId", nullif(key_id, '') AS "keyId",
          (SELECT name FROM tenants WHERE id = u.tenant_id) AS "tenantName",
          (SELECT name FROM keys WHERE id = u.key_id) AS "keyName", labels, cost, paid_by AS "paidBy",
          idempotency_key AS "idempotencyKey"
        ${selected} ${past(cursor, order)}
        ORDER BY at ${raw(order)}, position ${raw(order)} LIMIT ${count}`,
    );
  }

  private async columnsOf(selected: Sql, hidden: string[]): Promise<Column<Row>[]> {
    const names = await rowsOf<{ part: 'cost' | 'label' | 'paidBy'; name: string }>(
      this.database.pools.reports,
      sql`SELECT DISTINCT part, name FROM (SELECT labels, cost, paid_by ${selected}) calls, LATERAL (
          SELECT 'label' AS part, jsonb_object_keys(labels) AS name
          UNION ALL SELECT 'cost', jsonb_object_keys(cost)
          UNION ALL SELECT 'paidBy', jsonb_array_elements(paid_by) ->> 'name') named
        ORDER BY name LIMIT ${MAX_COLUMNS + 1}`,
    );
    if (names.length > MAX_COLUMNS)
      throw tooLarge(MAX_COLUMNS, 'columns', 'Narrow it, or ask for JSON');
    const own = <Value>(values: Record<string, Value>, name: string): Value | undefined =>
      Object.hasOwn(values, name) ? values[name] : undefined;
    const cells = {
      label: (row: Row, name: string) => asText(own(row.labels, name)),
      cost: (row: Row, name: string) => String(own(row.cost, name) ?? 0),
      paidBy: (row: Row, name: string) =>
        String(row.paidBy.find((one) => one.name === name)?.amount ?? 0),
    };
    const named = Object.entries(cells).flatMap(([kind, cellOf]) =>
      names
        .filter(({ part, name }) => part === kind && !(part === 'label' && hidden.includes(name)))
        .map(({ name }): Column<Row> => [`${kind}.${name}`, (row) => cellOf(row, name)]),
    );
    return [
      ['at', ({ at }) => at.toISOString()],
      ['tenantId', ({ tenantId }) => tenantId],
      ['keyId', ({ keyId }) => keyId],
      ['keyName', ({ keyName }) => asText(keyName)],
      ['idempotencyKey', ({ idempotencyKey }) => asText(idempotencyKey)],
      ...named,
    ];
  }
}
