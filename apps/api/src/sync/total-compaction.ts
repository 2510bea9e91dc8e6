// The fold only appends deltas, which is cheap. Here they are added to their budgets' totals.
import type { Pool } from 'pg';
import { type Rest, withRests } from '../platform/jobs/headroom';
import { lockOf } from '../platform/postgres/locks';
import { withRoomToSort } from '../platform/postgres/transaction';

/** So many are put in the order of the totals' index, so that each of its pages is written once. */
export const DELTAS_PER_ROUND = 100_000;
/** A step holds the lock that every tenant's stamps need. */
const DELTAS_PER_STEP = 10_000;
/** With more waiting, there is no time to rest. */
const FAR_BEHIND = 3 * DELTAS_PER_ROUND;

const LIST_STEPS = `
  SELECT array_agg(ctid)::text AS places, count(*)::int AS size FROM (
    SELECT ctid, (row_number() OVER (ORDER BY owner_id, balance_id) - 1) / ${DELTAS_PER_STEP} AS step
    FROM (
      SELECT ctid, owner_id, balance_id FROM budget_deltas
      WHERE $1::text IS NULL OR tenant_id = $1 LIMIT ${DELTAS_PER_ROUND}
    ) AS waiting
  ) AS ordered GROUP BY step ORDER BY step`;

const MOVE_DELTAS = `
  WITH moved AS (
    DELETE FROM budget_deltas WHERE ctid = ANY (ARRAY(SELECT unnest($3::text::tid[])))
    RETURNING tenant_id, owner_id, balance_id, period_end, used, granted, labels, carry
  ), rolled_into AS (
    -- Late usage changes what rolled into the running period, whose stamp is then stale.
    SELECT running.* FROM (SELECT DISTINCT owner_id, balance_id FROM moved WHERE period_end <= $2) AS late,
      LATERAL (
        SELECT tenant_id, owner_id, balance_id, period_end, 0 AS used, 0 AS granted, labels, carry
        FROM budget_totals WHERE owner_id = late.owner_id AND balance_id = late.balance_id
          AND period_end > $2 AND carry IS NOT NULL OFFSET 0
      ) AS running
  ), added AS (
    INSERT INTO budget_totals AS total (tenant_id, owner_id, balance_id, period_end,
      used, granted, labels, carry, created_at, updated_at)
    SELECT tenant_id, owner_id, balance_id, period_end,
      sum(used), sum(granted), min(labels::text)::jsonb, min(carry::text)::jsonb, $1, $1
    FROM (TABLE moved UNION ALL TABLE rolled_into) AS deltas
    GROUP BY owner_id, balance_id, period_end, tenant_id
    ORDER BY owner_id, balance_id, period_end
    ON CONFLICT (owner_id, balance_id, period_end) DO UPDATE SET
      used = total.used + excluded.used,
      granted = total.granted + excluded.granted,
      carry = coalesce(total.carry, excluded.carry),
      -- An end user who was erased may have come back.
      labels = coalesce(excluded.labels, total.labels),
      updated_at = excluded.updated_at,
      stamp_until = 0
  )
  SELECT count(*)::int AS moved FROM moved`;

interface Step {
  /** The deltas' ctids, as an array's text. */
  places: string;
  size: number;
}

/** Whether more deltas are waiting than `count`. */
export async function hasDeltasPast(pool: Pool, count: number): Promise<boolean> {
  return (await pool.query(`SELECT FROM budget_deltas OFFSET ${count} LIMIT 1`)).rowCount === 1;
}

async function listSteps(pool: Pool, tenantId: string | undefined): Promise<Step[]> {
  return (await withRoomToSort(pool, (client) => client.query<Step>(LIST_STEPS, [tenantId]))).rows;
}

function moveDeltas(pool: Pool, { places }: Step, nowMs: number): Promise<number> {
  return withRoomToSort(pool, async (client) => {
    await client.query(lockOf('totals'));
    const values = [new Date(nowMs), nowMs, places];
    return (await client.query<{ moved: number }>(MOVE_DELTAS, values)).rows[0]!.moved;
  });
}

/** Adds to budget_totals every delta, or a tenant's, that was waiting at the call. False if none was. */
export async function compactTotals(
  pool: Pool,
  nowMs: number,
  { tenantId, restAfter }: { tenantId?: string; restAfter?: Rest } = {},
): Promise<boolean> {
  if (!(await hasDeltasPast(pool, 0))) return false;
  let listed: number;
  let moved: number;
  // One that was listed and not found may have been rewritten, and so be in another place.
  do {
    [listed, moved] = [0, 0];
    const mayRest = restAfter && !(await hasDeltasPast(pool, FAR_BEHIND));
    const steps = await listSteps(pool, tenantId);
    for await (const step of mayRest ? withRests(steps, restAfter) : steps) {
      listed += step.size;
      moved += await moveDeltas(pool, step, nowMs);
    }
    // Autovacuum comes too seldom for a table that is emptied this often, and PGlite has none.
    if (!tenantId) await pool.query('VACUUM (SKIP_LOCKED, TRUNCATE false) budget_deltas');
  } while (listed === DELTAS_PER_ROUND || moved < listed);
  return true;
}
