// The book of calls: each reservation and keyed call, for as long as it can be repeated.
import { type CallRecord, digestOf, type HoldRecord, type Lookup } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { HOUR_MS } from '../platform/time/units';
import { foldedThrough } from './fold/cursors';

const ROWS_PER_STEP = 5000;

/** An idempotency key's row has no expiry, and a hold's no memo. */
const COLUMNS = `calls.id, state, tenant_id AS "tenantId", key_id AS "keyId", at_ms::float8 AS "atMs",
  calls.keep_until_ms::float8 AS "keepUntilMs", expires_at_ms::float8 AS "expiresAtMs", cost, labels,
  memo_id AS "memoId", details`;
const IS_CHARGED_AT_EXPIRY = `(details -> 'onExpiry' IS NOT NULL)`;
const IS_OF_TENANTS = `($1::text[] IS NULL OR tenant_id = ANY ($1))`;

interface Row {
  expiresAtMs: number | null;
  labels: object | null;
  memoId: string | null;
  details: object;
}

/** The memos that rows share are read once. */
async function recordsOf(client: ClientBase | Pool, rows: Row[]): Promise<CallRecord[]> {
  const memoIds = [...new Set(rows.flatMap(({ memoId }) => memoId ?? []))];
  const read = 'SELECT id, memo FROM call_memos WHERE id = ANY ($1)';
  const memos = new Map<string | null, string>();
  if (memoIds.length > 0) {
    for (const { id, memo } of (await client.query(read, [memoIds])).rows) memos.set(id, memo);
  }
  return rows.map(({ expiresAtMs, labels, memoId, details, ...row }) => {
    const own =
      expiresAtMs === null
        ? { kind: 'key', memo: memos.get(memoId) }
        : { kind: 'hold', expiresAtMs };
    return { ...row, ...details, ...own, labels: labels ?? undefined } as CallRecord;
  });
}

async function select<Found extends CallRecord>(
  client: ClientBase | Pool,
  clauses: string,
  values: unknown[],
): Promise<Found[]> {
  const { rows } = await client.query<Row>(`SELECT ${COLUMNS} FROM calls ${clauses}`, values);
  return (await recordsOf(client, rows)) as Found[];
}

export function readCalls(client: ClientBase | Pool, ids: string[]): Promise<CallRecord[]> {
  return select(client, 'WHERE id = ANY ($1)', [ids]);
}

export async function writeCalls(client: ClientBase, calls: CallRecord[]): Promise<void> {
  const memos = new Map<string, { id: string; memo: string; keepUntilMs: number }>();
  const memoIdOf = (memo: string, keepUntilMs: number): string => {
    const known = memos.get(memo) ?? { id: digestOf(memo), memo, keepUntilMs };
    known.keepUntilMs = Math.max(known.keepUntilMs, keepUntilMs);
    memos.set(memo, known);
    return known.id;
  };
  const rowOf = (call: CallRecord): object => {
    const { kind, id, state, tenantId, keyId, atMs, keepUntilMs, cost, labels, ...rest } = call;
    const { memo, expiresAtMs, ...details } = rest as { memo?: string; expiresAtMs?: number };
    const memoId = memo === undefined ? null : memoIdOf(memo, keepUntilMs);
    return {
      id,
      state,
      tenantId,
      keyId,
      atMs,
      keepUntilMs,
      expiresAtMs,
      cost,
      labels,
      memoId,
      details,
    };
  };

  for (let first = 0; first < calls.length; first += ROWS_PER_STEP) {
    await client.query(
      `INSERT INTO calls (id, state, tenant_id, key_id, at_ms, keep_until_ms, expires_at_ms, cost,
         labels, memo_id, details)
       SELECT * FROM json_to_recordset($1) AS sent(id text, state text, "tenantId" text, "keyId" text,
         "atMs" bigint, "keepUntilMs" bigint, "expiresAtMs" bigint, cost json, labels json,
         "memoId" text, details json)
       ON CONFLICT (id) DO UPDATE SET state = excluded.state, at_ms = excluded.at_ms,
         keep_until_ms = excluded.keep_until_ms, expires_at_ms = excluded.expires_at_ms,
         cost = excluded.cost, labels = excluded.labels, memo_id = excluded.memo_id,
         details = excluded.details`,
      [JSON.stringify(calls.slice(first, first + ROWS_PER_STEP).map(rowOf))],
    );
  }
  if (memos.size === 0) return;
  // With time to spare, so that most folds neither write nor lock it.
  await client.query(
    `INSERT INTO call_memos (id, memo, keep_until_ms)
     SELECT id, memo, "keepUntilMs" + ${HOUR_MS}
     FROM json_to_recordset($1) AS sent(id text, memo text, "keepUntilMs" bigint)
     WHERE NOT EXISTS (SELECT FROM call_memos WHERE id = sent.id AND keep_until_ms >= "keepUntilMs")
     ORDER BY id
     ON CONFLICT (id) DO UPDATE
     SET keep_until_ms = greatest(call_memos.keep_until_ms, excluded.keep_until_ms)`,
    [JSON.stringify([...memos.values()])],
  );
}

/** What Postgres has under some of a shard's ids. */
export async function lookUpCalls(
  pool: Pool,
  shard: string,
  ids: string[],
): Promise<(id: string) => Lookup> {
  // First, so that the rows have at least what it says was folded.
  const folded = await foldedThrough(pool, shard);
  const records = new Map((await readCalls(pool, ids)).map((call) => [call.id, call]));
  return (id) => ({ ...folded, record: records.get(id) });
}

/** The tenants that have holds which expired and are not yet counted so. */
export function dueTenantsQuery(nowMs: string): string {
  return `SELECT DISTINCT tenant_id FROM calls
    WHERE state = 'open' AND expires_at_ms <= ${nowMs} AND NOT ${IS_CHARGED_AT_EXPIRY}`;
}

export function readDueHolds(
  client: ClientBase,
  tenantIds: string[],
  nowMs: number,
): Promise<HoldRecord[]> {
  const areDue = `state = 'open' AND expires_at_ms <= $2 AND NOT ${IS_CHARGED_AT_EXPIRY}`;
  return select(client, `WHERE ${IS_OF_TENANTS} AND ${areDue} LIMIT ${ROWS_PER_STEP}`, [
    tenantIds,
    nowMs,
  ]);
}

/** Holds that have expired and are to be charged, oldest first. */
export function readHoldsToCharge(pool: Pool, count: number, nowMs: number): Promise<HoldRecord[]> {
  const areDue = `state = 'open' AND expires_at_ms <= $1 AND ${IS_CHARGED_AT_EXPIRY}`;
  return select(pool, `WHERE ${areDue} ORDER BY expires_at_ms LIMIT $2`, [nowMs, count]);
}

/** The open holds that follow `after`, of some tenants or, for null, of all. */
export function readOpenHolds(
  pool: Pool,
  tenantIds: string[] | null,
  after: HoldRecord | undefined,
): Promise<HoldRecord[]> {
  return select(
    pool,
    `WHERE ${IS_OF_TENANTS} AND state = 'open' AND expires_at_ms >= $2 AND (expires_at_ms, id) > ($2, $3)
     ORDER BY expires_at_ms, id LIMIT ${ROWS_PER_STEP}`,
    [tenantIds, after?.expiresAtMs ?? 0, after?.id ?? ''],
  );
}

/** The finished calls that will be kept longest, and those first. */
export function readRecentCalls(
  pool: Pool,
  tenantIds: string[] | null,
  count: number,
  nowMs: number,
): Promise<CallRecord[]> {
  return select(
    pool,
    `WHERE ${IS_OF_TENANTS} AND state <> 'open' AND keep_until_ms > $2
     ORDER BY keep_until_ms DESC LIMIT $3`,
    [tenantIds, nowMs, count],
  );
}

/** A tenant's open holds, or one key's, soonest to expire first. */
export async function listHolds(
  pool: Pool,
  { tenantId, keyId }: { tenantId: string; keyId: string | undefined },
  count: number,
  nowMs: number,
): Promise<{ holds: HoldRecord[]; total: number }> {
  const where = `WHERE state = 'open' AND tenant_id = $1 AND expires_at_ms > $2
    AND ($3::text IS NULL OR key_id = $3)`;
  const values = [tenantId, nowMs, keyId];
  const holds = await select<HoldRecord>(
    pool,
    `${where} ORDER BY expires_at_ms, id LIMIT ${count}`,
    values,
  );
  const { rows } = await pool.query(`SELECT count(*)::int AS total FROM calls ${where}`, values);
  return { holds, total: (rows[0] as { total: number }).total };
}

/** Drops the calls that can no longer be repeated, once no entry that might repeat one is unfolded. */
export async function pruneCalls(pool: Pool, completeThroughMs: number): Promise<void> {
  let dropped: number | null;
  do {
    ({ rowCount: dropped } = await pool.query(
      `DELETE FROM calls WHERE keep_until_ms < $1 AND id = ANY (ARRAY(
         SELECT id FROM calls WHERE keep_until_ms < $1 AND state <> 'open'
         ORDER BY keep_until_ms LIMIT ${ROWS_PER_STEP} FOR UPDATE SKIP LOCKED))`,
      [completeThroughMs],
    ));
  } while (dropped === ROWS_PER_STEP);
  await pool.query('DELETE FROM call_memos WHERE keep_until_ms < $1', [completeThroughMs]);
}
