import { DAY_MS, type Labels, UNPRICED_KEPT_DAYS, type UnpricedCalls } from '@weir/contracts';
import { type CallFacts, digestOf } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import type { Transaction } from '../../platform/postgres/database';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import type { Alert } from '../alerts/raise';
import { labelsText } from '../labels/label-sets';

/** Of one tenant's refusals, and apart from them of its charges, as callers choose labels. */
const MAX_KINDS_A_DAY = 200;
const MAX_SHOWN = 500;
const ALERTS_PER_PAGE = 1000;

interface Row {
  tenantId: string;
  dayMs: number;
  isRefused: boolean;
  digest: string;
  priceListId: string;
  labels: string;
  meters: string;
  calls: number;
  lastAtMs: number;
}

const addRows = rowSender<Row>(
  [
    'tenantId',
    'dayMs',
    'isRefused',
    'digest',
    'priceListId',
    'labels',
    'meters',
    'calls',
    'lastAtMs',
  ],
  (sent) => `
    WITH fresh AS (
      SELECT "tenantId" AS tenant_id, to_timestamp("dayMs"::int8 / 1000) AS day,
        "isRefused"::bool AS is_refused, digest, "priceListId" AS list, labels::jsonb AS new_labels,
        meters::jsonb AS new_meters, calls::int8 AS added, to_timestamp("lastAtMs"::float8 / 1000) AS at
      FROM ${sent}
    ), placed AS (
      SELECT fresh.*, old.calls IS NOT NULL AS is_known,
        row_number() OVER (PARTITION BY tenant_id, day, is_refused, old.calls IS NULL ORDER BY at) AS place
      FROM fresh LEFT JOIN unpriced_calls old USING (tenant_id, day, is_refused, digest)
    ), taken AS (
      SELECT tenant_id, day, is_refused, count(*) AS kinds FROM unpriced_calls
      WHERE (tenant_id, day) IN (SELECT tenant_id, day FROM fresh) GROUP BY 1, 2, 3
    )
    INSERT INTO unpriced_calls AS kept
      (tenant_id, day, is_refused, digest, price_list_id, labels, meters, calls, last_at, is_news)
    SELECT tenant_id, day, is_refused, digest, list, new_labels, new_meters, added, at, NOT is_refused
    FROM placed LEFT JOIN taken USING (tenant_id, day, is_refused)
    WHERE is_known OR coalesce(kinds, 0) + place <= ${MAX_KINDS_A_DAY} ORDER BY 1, 2, 3, 4
    ON CONFLICT (tenant_id, day, is_refused, digest) DO UPDATE SET calls = kept.calls + excluded.calls,
      last_at = greatest(kept.last_at, excluded.last_at), is_news = excluded.is_news`,
);

/** What price lists had no rate for, so that an operator can add it. */
export class UnpricedBook implements Book {
  private readonly rows = new Map<string, Row>();

  constructor(private readonly unreported: readonly string[]) {}

  add({ unpriced, tenantId, atMs, isCall, count }: CallFacts): void {
    if (!unpriced) return;
    const { priceListId } = unpriced;
    const labels = labelsText(unpriced.labels, this.unreported) || '{}';
    const meters = JSON.stringify(unpriced.meters);
    const dayMs = atMs - (atMs % DAY_MS);
    const kind = `${priceListId} ${labels} ${meters}`;
    const name = `${tenantId} ${dayMs} ${isCall} ${kind}`;
    const row = this.rows.get(name) ?? {
      ...{ tenantId, dayMs, isRefused: isCall, digest: digestOf(kind) },
      ...{ priceListId, labels, meters, calls: 0, lastAtMs: atMs },
    };
    row.calls += count;
    row.lastAtMs = Math.max(row.lastAtMs, atMs);
    this.rows.set(name, row);
  }

  write(client: ClientBase): Promise<void> {
    return addRows(client, [...this.rows.values()]);
  }
}

/** What was recorded without its price comes first, as it is money lost. */
export async function readUnpricedCalls(tx: Transaction, listId: string): Promise<UnpricedCalls[]> {
  const rows = await tx.$queryRaw<(Omit<UnpricedCalls, 'lastAt'> & { lastAt: Date })[]>`
    SELECT labels, meters, coalesce(sum(calls) FILTER (WHERE is_refused), 0)::float8 AS refused,
      coalesce(sum(calls) FILTER (WHERE NOT is_refused), 0)::float8 AS recorded, max(last_at) AS "lastAt"
    FROM unpriced_calls WHERE price_list_id = ${listId} AND calls > 0
    GROUP BY labels, meters ORDER BY recorded DESC, refused DESC, labels, meters LIMIT ${MAX_SHOWN}`;
  return rows.map((row) => ({ ...row, lastAt: row.lastAt.toISOString() }));
}

export async function dropOldUnpricedCalls(tx: Transaction, nowMs: number): Promise<void> {
  const day = { lt: new Date(nowMs - UNPRICED_KEPT_DAYS * DAY_MS) };
  await tx.unpricedCalls.deleteMany({ where: { day } });
}

interface News {
  tenantId: string;
  tenantName: string;
  externalId: string | null;
  priceListId: string;
  priceListName: string;
  labels: Labels;
  meters: string[];
  day: Date;
  digest: string;
  lastAt: Date;
}

/** `price.missing` for what the fold has added, a page at a time. A page is marked once it was taken. */
export async function* missingPriceAlerts(pool: Pool): AsyncGenerator<Alert[]> {
  for (let isFull = true; isFull;) {
    const { rows } = await pool.query<News>(
      `SELECT tenant_id AS "tenantId", t.name AS "tenantName", t.external_id AS "externalId",
         l.id AS "priceListId", l.name AS "priceListName", labels, meters, day, digest, last_at AS "lastAt"
       FROM unpriced_calls u JOIN tenants t ON t.id = tenant_id JOIN price_lists l ON l.id = u.price_list_id
       WHERE is_news ORDER BY day LIMIT ${ALERTS_PER_PAGE}`,
    );
    if (rows.length === 0) return;
    yield rows.map(({ day, digest, externalId, ...data }): Alert => {
      const { tenantId, labels } = data;
      const type = 'price.missing';
      const id = [type, tenantId, +day, digestOf(labelsText(labels))].join('/');
      const expiresAt = new Date(+day + DAY_MS);
      return {
        id,
        type,
        tenantId,
        expiresAt,
        data: { ...data, externalId: externalId ?? undefined },
      };
    });
    await pool.query(
      `UPDATE unpriced_calls SET is_news = false WHERE ctid = ANY (ARRAY(
         SELECT ctid FROM unpriced_calls WHERE is_news AND (tenant_id, day, digest) IN (
           SELECT * FROM unnest($1::text[], $2::timestamptz[], $3::text[])) FOR UPDATE SKIP LOCKED))`,
      [
        rows.map((row) => row.tenantId),
        rows.map((row) => row.day.toISOString()),
        rows.map((row) => row.digest),
      ],
    );
    isFull = rows.length === ALERTS_PER_PAGE;
  }
}
