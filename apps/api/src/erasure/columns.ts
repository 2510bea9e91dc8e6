// Every column that can hold a label's value, but for those of the journal and the book of calls.
import type { ClientBase } from 'pg';
import { lockOf } from '../platform/postgres/locks';
import { empty, raw, rowsOf, type Sql, sql } from '../platform/postgres/sql';
import { IS_LIVE_KEY, pastDefinitions } from './definitions';
import type { Eraser } from './eraser';

const ROWS_PER_FETCH = 200;

/** Some rows of a table, and the type of each of their columns that has JSON with labels. */
interface Rows {
  table: string;
  columns: Record<string, 'jsonb' | 'json' | 'text'>;
  where: Sql;
  /** What else to set on a row that had the value. */
  also?: Sql;
}

/** What one transaction rewrites. */
export interface Step {
  lock?: string;
  rows: Rows[];
}

const LABELS = { labels: 'jsonb' } as const;
const LIMITS = { limits: 'jsonb' } as const;

/** Keys and tenants that are gone still take late costs, so processes may have them cached. */
export function retiredOwners(tenantId: string): Rows[] {
  const retired = sql`tenant_id = ${tenantId} AND NOT ${IS_LIVE_KEY}`;
  return [
    { table: 'keys', columns: { ...LABELS, ...LIMITS }, where: retired },
    { table: 'tenants', columns: LIMITS, where: sql`id = ${tenantId} AND deleted_at IS NOT NULL` },
  ];
}

/** A table comes before those that its labels are copied to. */
export function stepsOf(tenantId: string, eraser: Eraser, nowMs: number): Step[] {
  const ofTenant = sql`tenant_id = ${tenantId}`;
  const owners = sql`SELECT ${tenantId}::text UNION ALL SELECT id FROM keys WHERE ${ofTenant}`;
  const ofOwner = sql`owner_id IN (${owners})`;
  const past = pastDefinitions(tenantId, eraser, nowMs);
  const step = (table: string, columns: Rows['columns'], where: Sql, also?: Sql): Step => ({
    rows: [{ table, columns, where, also }],
  });
  const budgets = ['budget_deltas', 'budget_totals'].map((table) => ({
    table,
    columns: LABELS,
    where: ofTenant,
  }));

  return [
    step('plans', LIMITS, sql`id IN (${past}) AND deleted_at IS NOT NULL`),
    step('plan_versions', LIMITS, sql`plan_id IN (${past})`),
    step('price_list_versions', { prices: 'json' }, sql`price_list_id IN (${past})`),
    step('former_limits', LIMITS, ofOwner),
    step('portal_sessions', { key_terms: 'jsonb' }, ofTenant),
    step('grants', LABELS, ofOwner),
    step('alert_rounds', LABELS, ofOwner),
    // Nothing reads these labels once the change is stored.
    step(
      'changes',
      { adjustments: 'jsonb' },
      sql`strpos(adjustments::text, ${tenantId}::text) > 0`,
    ),
    { lock: lockOf('totals'), rows: budgets },
    step(
      'label_sets',
      LABELS,
      sql`tenant_no = (SELECT no FROM label_tenants WHERE ${ofTenant})`,
      sql`, digest = gen_random_uuid()`,
    ),
    step('call_log', LABELS, ofTenant),
    step('refusal_log', { ...LABELS, details: 'json' }, ofTenant),
    step('unpriced_calls', LABELS, ofTenant),
    step('budget_refusals', { details: 'json' }, sql`details ->> 'ownerId' IN (${owners})`),
    step(
      'audit_events',
      { before: 'jsonb', after: 'jsonb' },
      sql`(${ofTenant} OR resource_id IN (${past}))`,
    ),
    step(
      'webhook_deliveries',
      { payload: 'text' },
      sql`strpos(payload, ${tenantId}::text) > 0
        AND ${tenantId}::text IN (payload::json #>> '{data,tenantId}', payload::json #>> '{data,id}')`,
    ),
  ];
}

/** Call it in a transaction. */
export async function eraseFromRows(client: ClientBase, rows: Rows, eraser: Eraser): Promise<void> {
  const table = raw(rows.table);
  for (const [name, type] of Object.entries(rows.columns)) {
    const column = raw(`"${name}"`);
    await rowsOf(
      client,
      sql`DECLARE erasing NO SCROLL CURSOR FOR
        SELECT ctid::text AS place, ${column}::text AS json FROM ${table}
        WHERE ${rows.where} AND ${eraser.mayBeIn(column)} FOR UPDATE OF ${table}`,
    );
    for (let isFull = true; isFull;) {
      const found = await rowsOf<{ place: string; json: string }>(
        client,
        raw(`FETCH ${ROWS_PER_FETCH} FROM erasing`),
      );
      isFull = found.length === ROWS_PER_FETCH;
      const changed = found.flatMap(({ place, json }) => {
        const erased = name === 'labels' ? eraser.fromLabels(json) : eraser.from(json);
        return erased === json ? [] : { place, erased };
      });
      if (changed.length === 0) continue;
      const places = sql`${changed.map(({ place }) => place)}::tid[]`;
      await rowsOf(
        client,
        sql`UPDATE ${table} SET ${column} = erased::${raw(type)} ${rows.also ?? empty}
          FROM unnest(${places}, ${changed.map(({ erased }) => erased)}::text[]) AS sent (place, erased)
          WHERE ctid = ANY (${places}) AND ctid = sent.place`,
      );
    }
    await client.query('CLOSE erasing');
  }
}
