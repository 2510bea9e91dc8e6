// Each running total is stamped with how full its budget is, so that SQL can rank and pick them.
// A stamp is stale once its total moves, its owner or plan is edited, or its time is up.
import { balanceKeyOf, NEVER_MS } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { readChangesSince } from '../../catalog/changes/change-log';
import { type Rest, withRests } from '../../platform/jobs/headroom';
import { rowSender } from '../../platform/postgres/insert-rows';
import { lockOf } from '../../platform/postgres/locks';
import { andEquals, empty, rowsOf, type Sql, sql } from '../../platform/postgres/sql';
import { inTransaction, withRoomToSort } from '../../platform/postgres/transaction';
import { marksReached, readBudgetStates, type TotalKey, withOwners } from './budget-state';

const TOTALS_PER_SCAN = 50_000;
const TOTALS_PER_STEP = 1000;
/** About a second's work. */
const MOST_STALE_IN_A_HURRY = 10_000;

interface Stamp {
  ownerId: string;
  balanceId: string;
  fullness: number | '';
  isMarked: boolean;
  untilMs: number;
}

const writeStamps = rowSender<Stamp & { nowMs: number }>(
  ['ownerId', 'balanceId', 'fullness', 'isMarked', 'untilMs', 'nowMs'],
  (sent) => `
    WITH next AS (UPDATE budget_stamping SET step = step + 1 RETURNING step)
    UPDATE budget_totals SET fullness = nullif(sent.fullness, '')::float8,
      marked_in = CASE WHEN "isMarked"::bool THEN step END, stamp_until = "untilMs"::int8
    FROM ${sent}, next
    WHERE owner_id = "ownerId" AND balance_id = "balanceId" AND period_end > "nowMs"::int8`,
);

export async function readStamping(pool: Pool): Promise<{ revision: number; step: number }> {
  const statement = sql`SELECT revision::float8, step::float8 FROM budget_stamping`;
  return (await rowsOf<{ revision: number; step: number }>(pool, statement))[0]!;
}

/** The running totals that meet a condition, a step's worth at a time. */
export async function* totalsWhere(
  pool: Pool,
  condition: Sql,
  nowMs: number,
): AsyncGenerator<TotalKey[]> {
  const order = sql`owner_id COLLATE "C", balance_id COLLATE "C"`;
  let keys: TotalKey[] = [];
  do {
    const last = keys.at(-1);
    const scan = sql`SELECT owner_id AS "ownerId", balance_id AS "balanceId", labels FROM budget_totals
        WHERE period_end > ${nowMs} AND ${condition}
          ${last ? sql`AND (${order}) > (${last.ownerId}, ${last.balanceId})` : empty}
        ORDER BY ${order} LIMIT ${TOTALS_PER_SCAN}`;
    keys = await withRoomToSort(pool, (client) => rowsOf<TotalKey>(client, scan));
    for (let first = 0; first < keys.length; first += TOTALS_PER_STEP) {
      yield keys.slice(first, first + TOTALS_PER_STEP);
    }
  } while (keys.length === TOTALS_PER_SCAN);
}

/** Stamps some totals, and the others of their chains. */
async function stamp(client: ClientBase, keys: TotalKey[], nowMs: number): Promise<void> {
  // Compaction would otherwise move a total between its reading and its stamp.
  await client.query(`${lockOf('totals')}; SET LOCAL jit = off`);
  const live = await withOwners(client, keys, nowMs);
  const owners = new Map(live.map(({ ownerId, owner }) => [ownerId, owner]));
  const stamps = new Map<string, Stamp>();
  const add = (stamp: Stamp): void => {
    const owner = owners.get(stamp.ownerId);
    const takeoverMs = (owner?.key ?? owner?.tenant)?.nextPlanAtMs ?? 0;
    if (takeoverMs > nowMs) stamp.untilMs = Math.min(stamp.untilMs, takeoverMs);
    const restartMs = owner?.limits.calendar.betweenRestarts(nowMs).endMs ?? NEVER_MS;
    stamp.untilMs = Math.min(stamp.untilMs, restartMs);
    stamps.set(balanceKeyOf(stamp), stamp);
  };

  for (const key of keys) add({ ...key, fullness: '', isMarked: false, untilMs: NEVER_MS });
  for (const budget of await readBudgetStates(client, live, nowMs)) {
    const { owner, term, parts, chainChangesAtMs: untilMs } = budget;
    const fullness = term.mode === 'enforce' && budget.quota < Infinity ? budget.fullness : '';
    const isMarked = marksReached(budget).length > 0;
    for (const { balanceId } of parts) {
      add({ ownerId: owner.id, balanceId, fullness, isMarked, untilMs });
    }
  }
  await writeStamps(
    client,
    [...stamps.values()].map((stamp) => ({ ...stamp, nowMs })),
  );
}

/** True of the totals whose owner, or its plan, is one of these. */
function isOf(ids: string[]): Sql {
  const planIds = ids.filter((id) => id.startsWith('plan_'));
  // A tenant's restart of the month also ends its keys' budgets.
  const isTheirs = sql`owner_id = ANY (${ids}) OR tenant_id IN (
    SELECT id FROM tenants WHERE id = ANY (${ids}) AND calendar @? '$[*].restarts')`;
  if (planIds.length === 0) return isTheirs;
  const isOnPlan = (owners: Sql): Sql => sql`EXISTS (SELECT FROM ${owners} WHERE id = owner_id
    AND (plan_id = ANY (${planIds}) OR next_plan_id = ANY (${planIds})))`;
  return sql`${isTheirs} OR ${isOnPlan(sql`tenants`)} OR ${isOnPlan(sql`keys`)}`;
}

/** The tenants that have few of the totals that meet a condition, and whether any has many. */
async function tenantsWithFew(
  pool: Pool,
  condition: Sql,
  nowMs: number,
): Promise<{ ids: string[]; leavesSomeOut: boolean }> {
  const rows = await rowsOf<{ id: string; hasFew: boolean }>(
    pool,
    sql`SELECT tenant_id AS id, count(*) <= ${MOST_STALE_IN_A_HURRY} AS "hasFew" FROM budget_totals
      WHERE period_end > ${nowMs} AND ${condition} GROUP BY tenant_id`,
  );
  const ids = rows.filter(({ hasFew }) => hasFew).map(({ id }) => id);
  return { ids, leavesSomeOut: ids.length < rows.length };
}

interface Run {
  tenantId?: string;
  isInAHurry?: boolean;
  restAfter?: Rest;
}

/**
 * Renews the stamps that are stale, of one tenant or of all. Any number of processes may. A run in a
 * hurry leaves to other runs each tenant that would keep the rest waiting.
 */
export async function restamp(
  pool: Pool,
  clock: () => number,
  { tenantId, isInAHurry, restAfter }: Run = {},
): Promise<void> {
  const { revision: since } = await readStamping(pool);
  const { revision, changes } = await readChangesSince(pool, since);
  const isEdited = changes ? isOf(changes.flatMap(({ touched }) => touched)) : sql`true`;
  const nowMs = clock();
  const isStale = sql`(stamp_until <= ${nowMs} OR ${isEdited}) ${andEquals(sql`tenant_id`, tenantId)}`;
  const few = isInAHurry ? await tenantsWithFew(pool, isStale, nowMs) : undefined;
  const steps = totalsWhere(
    pool,
    few ? sql`${isStale} AND tenant_id = ANY (${few.ids})` : isStale,
    nowMs,
  );
  for await (const keys of withRests(steps, restAfter)) {
    await inTransaction(pool, (client) => stamp(client, keys, clock()));
  }
  if (tenantId !== undefined || few?.leavesSomeOut || revision === since) return;
  await rowsOf(pool, sql`UPDATE budget_stamping SET revision = ${revision}`);
}
