import { DAY_MS, type Labels, type LoggedCall } from '@weir/contracts';
import type { CallFacts } from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalendars } from '../../catalog/calendars';
import type { Transaction } from '../../platform/postgres/database';
import type { Book } from '../../sync/book';

const ROWS_PER_STATEMENT = 5000;

interface Row extends Pick<LoggedCall, 'cost' | 'paidBy' | 'idempotencyKey'> {
  atMs: number;
  restartMs: number;
  keepUntilMs: number;
  /** How many like calls it stands for. */
  count: number;
  tenantId: string;
  keyId: string;
  planId: string;
  labels: Labels;
  /** The reservation that it opens, or that it settles. */
  opens?: string;
  settles?: string;
}

const SENT = `json_to_recordset($1) AS sent("atMs" float8, "billedAtMs" float8, "restartMs" int8,
  "keepUntilMs" float8, count int,
  "tenantId" text, "keyId" text, "planId" text, labels jsonb, cost jsonb, "paidBy" jsonb,
  "idempotencyKey" text, opens text, settles text)`;

/** A settlement takes the place of its reservation's row. */
const INSERT = `
  WITH sent AS (SELECT * FROM ${SENT}), settled AS (
    DELETE FROM call_log WHERE hold_id = ANY (ARRAY(SELECT settles FROM sent WHERE settles IS NOT NULL))
    RETURNING hold_id, idempotency_key
  )
  INSERT INTO call_log (at, keep_until, tenant_id, key_id, plan_id, labels, cost, paid_by,
    idempotency_key, hold_id, restart_ms)
  SELECT to_timestamp("billedAtMs" / 1000), to_timestamp("keepUntilMs" / 1000), "tenantId", "keyId", "planId",
    labels, cost, "paidBy", coalesce("idempotencyKey", idempotency_key), opens, "restartMs"
  FROM sent LEFT JOIN settled ON hold_id = settles, generate_series(1, count)`;

const DELETE = `
  DELETE FROM call_log WHERE ctid = ANY (ARRAY(
    SELECT alike.ctid FROM ${SENT}, LATERAL (
      SELECT ctid FROM call_log
      WHERE tenant_id = "tenantId" AND restart_ms = "restartMs"
        AND at IN (to_timestamp("atMs" / 1000)::timestamptz(3), to_timestamp("billedAtMs" / 1000)::timestamptz(3))
        AND key_id = "keyId" AND (call_log.labels, call_log.cost, paid_by) = (sent.labels, sent.cost, "paidBy")
        AND (idempotency_key, hold_id) IS NOT DISTINCT FROM ("idempotencyKey", opens)
      LIMIT sent.count) AS alike))`;

/** What a statement has of a call: each of its tenant's enforced budgets, with its grants. */
function paidByOf({ postings }: CallFacts, sign: number): LoggedCall['paidBy'] {
  const payments = new Map<string, LoggedCall['paidBy'][number]>();
  for (const { owner, term, each } of postings) {
    if (owner !== 'tenant' || term.mode !== 'enforce') continue;
    const { name, meter } = term;
    payments.set(name, { name, meter, amount: (payments.get(name)?.amount ?? 0) + sign * each });
  }
  return [...payments.values()];
}

function rowOf(facts: CallFacts, { days, idempotencyKey }: CallFacts['callLog'] & {}): Row {
  const { atMs, restartMs, tenantId, keyId, planId, labels = {}, holdId, isCharged } = facts;
  const isRefund = facts.count < 0 && isCharged && holdId !== undefined;
  const sign = isRefund ? -1 : 1;
  const paid = isCharged ? [...facts.cost].filter(([, amount]) => amount !== 0) : [];
  return {
    atMs,
    restartMs,
    keepUntilMs: atMs + days * DAY_MS,
    count: sign * facts.count,
    tenantId,
    keyId,
    planId,
    labels,
    cost: Object.fromEntries(paid.map(([meter, amount]) => [meter, sign * amount])),
    paidBy: paidByOf(facts, sign),
    idempotencyKey,
    ...(isCharged ? { settles: holdId } : { opens: holdId }),
  };
}

/** Calls that were logged while a restart was being made join the month that it ended, as on its statement. */
export async function splitLogAt(tx: Transaction, tenantId: string, restart: Date): Promise<void> {
  await tx.loggedCall.updateMany({
    where: { tenantId, at: { gte: restart }, restartMs: { lt: +restart } },
    data: { at: new Date(+restart - 1) },
  });
}

/** A row for each allowed call of the tenants that keep a log. A call that is rolled back leaves it. */
export class CallLogBook implements Book {
  private readonly added = new Set<Row>();
  private readonly opened = new Map<string, Row>();
  private readonly rolledBack: Row[] = [];

  add(facts: CallFacts): void {
    const { callLog, code, isCall, isCharged } = facts;
    if (!callLog || code !== 'ok' || !(isCall || isCharged)) return;
    const row = rowOf(facts, callLog);
    if (row.count < 0) return void this.rolledBack.push({ ...row, count: -row.count });
    const isCorrection = isCharged && facts.holdId && Object.keys(facts.reserved!).length === 0;
    if (isCorrection && Object.keys(row.cost).length === 0) return;

    const opening = row.settles && this.opened.get(row.settles);
    if (opening && this.added.delete(opening)) row.idempotencyKey = opening.idempotencyKey;
    if (row.opens) this.opened.set(row.opens, row);
    this.added.add(row);
  }

  async write(client: ClientBase): Promise<void> {
    const rows = [...this.added];
    if (rows.length + this.rolledBack.length === 0) return;
    const calendarOf = await readCalendars(client, [...rows, ...this.rolledBack]);
    const send = (statement: string, some: Row[]): Promise<unknown> => {
      const billed = some.map((row) => ({
        ...row,
        billedAtMs: calendarOf(row.tenantId).billedAtMs(row.atMs, row.restartMs),
      }));
      return client.query(statement, [JSON.stringify(billed)]);
    };
    for (let first = 0; first < rows.length; first += ROWS_PER_STATEMENT) {
      await send(INSERT, rows.slice(first, first + ROWS_PER_STATEMENT));
    }
    // Like rows are summed first, as one statement would pick the same row for each.
    const alike = new Map<string, Row>();
    for (const row of this.rolledBack) {
      const likeness = JSON.stringify({ ...row, count: 0 });
      alike.set(likeness, { ...row, count: row.count + (alike.get(likeness)?.count ?? 0) });
    }
    if (alike.size > 0) await send(DELETE, [...alike.values()]);
  }
}
