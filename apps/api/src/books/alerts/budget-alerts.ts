import { NEVER_MS } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';
import { empty, sql } from '../../platform/postgres/sql';
import {
  type Budget,
  budgetsOf,
  type BudgetState,
  chainsAt,
  inOneSnapshot,
  marksReached,
  readBudgetStates,
  type TotalKey,
  withOwners,
} from '../budgets/budget-state';
import { totalsWhere } from '../budgets/stamps';
import type { BudgetRefusal } from './budget-refusals.book';
import type { Subscriber } from './outbox';
import type { Alert } from './raise';

const REFUSALS_PER_PAGE = 1000;

/** A budget at a moment, in a period that ends at `endMs`. */
type BudgetAt = Budget & {
  atMs: number;
  endMs: number;
  /** The budgets whose grants and resets arm its alert again, if not it alone. */
  armedBy?: string[];
};

/** What all of a budget's alerts have in common. */
interface Context {
  /** The budget's latest round, and the latest that a grant that expires started. */
  corrected: string | null;
  grantedForAWhile: string | null;
  tenantId: string;
  expiresAt: Date | null;
  data: object;
}

interface Row extends Pick<Context, 'corrected' | 'grantedForAWhile'> {
  externalId: string | null;
  keyExternalId: string | null;
}

async function readContexts(client: ClientBase, budgets: BudgetAt[]): Promise<Context[]> {
  if (budgets.length === 0) return [];
  const asked = budgets.map((budget, place) => ({
    place,
    ownerId: budget.owner.id,
    tenantId: budget.owner.tenant.id,
    limitNames: budget.armedBy ?? [budget.term.name],
    labels: budget.labels,
    at: new Date(budget.atMs),
  }));
  const { rows } = await client.query<Row>(
    `SELECT (SELECT external_id FROM tenants WHERE id = "tenantId") AS "externalId",
       (SELECT external_id FROM keys WHERE id = "ownerId") AS "keyExternalId", corrections.*
     FROM json_to_recordset($1::text::json) AS asked (place int, "ownerId" text, "tenantId" text,
       "limitNames" text[], labels jsonb, at timestamptz),
     LATERAL (
       SELECT max(position)::text AS corrected,
         (max(position) FILTER (WHERE is_for_a_while))::text AS "grantedForAWhile"
       FROM alert_rounds AS round
       WHERE owner_id = "ownerId" AND limit_name = ANY("limitNames") AND started_at <= at
         AND round.labels IS NOT DISTINCT FROM asked.labels
     ) corrections ORDER BY place`,
    [JSON.stringify(asked)],
  );

  return rows.map(({ externalId, keyExternalId, ...corrections }, place) => {
    const { owner, term, labels, endMs } = budgets[place]!;
    const { key, tenant } = owner;
    const resetsAt = endMs === NEVER_MS ? null : new Date(endMs);
    const data = {
      owner: key ? 'key' : 'tenant',
      tenantId: tenant.id,
      tenantName: tenant.name,
      externalId: externalId ?? undefined,
      keyId: key?.id ?? null,
      keyName: key?.name ?? null,
      keyExternalId: keyExternalId ?? undefined,
      limitName: term.name,
      labels,
      meter: term.meter,
      period: term.period,
      mode: term.mode,
      overflowTo: term.overflowTo ?? undefined,
      resetsAt,
    };
    return { ...corrections, tenantId: tenant.id, expiresAt: resetsAt, data };
  });
}

/** Leaves out the parts that are not set. */
function alertId(...parts: (string | number | null | undefined)[]): string {
  return parts.filter((part) => part !== null && part !== undefined).join('/');
}

/** Each grant or reset starts a new round. Prepaid credit has no period, so a new quota does too. */
function roundOf({ endMs, parts }: BudgetState, context: Context): string {
  const period =
    endMs === NEVER_MS ? alertId(parts.at(-1)!.quota, context.grantedForAWhile) : endMs;
  return alertId(period, context.corrected);
}

function alertsOfMarks(budget: BudgetState, context: Context): Alert[] {
  const { owner, balanceId, quota, used, chainRemaining } = budget;
  const { tenantId, expiresAt } = context;
  return marksReached(budget).map(({ type, percent }) => {
    const id = alertId(
      type,
      owner.id,
      balanceId,
      roundOf(budget, context),
      percent && `${percent}%`,
    );
    const data = {
      ...context.data,
      percent,
      quota,
      used,
      chainRemaining: chainRemaining === Infinity ? null : chainRemaining,
    };
    return { id, type, tenantId, expiresAt, data };
  });
}

/** Every mark that some budgets are past, raised before or not. */
export async function markAlerts(pool: Pool, keys: TotalKey[], nowMs: number): Promise<Alert[]> {
  if (keys.length === 0) return [];
  return inOneSnapshot(pool, async (client) => {
    const budgets = await readBudgetStates(client, await withOwners(client, keys, nowMs), nowMs);
    const marked = budgets.filter((budget) => marksReached(budget).length > 0);
    const contexts = await readContexts(
      client,
      marked.map((budget) => ({ ...budget, atMs: nowMs })),
    );
    return marked.flatMap((budget, place) => alertsOfMarks(budget, contexts[place]!));
  });
}

/** Those of the budgets that were stamped after a step as past one. */
export async function* thresholdAlerts(
  pool: Pool,
  subscribers: Subscriber[],
  afterStep: number,
  nowMs: number,
): AsyncGenerator<Alert[]> {
  const tenantIds = subscribers.map(({ tenantId }) => tenantId);
  const isWanted = tenantIds.includes(null) ? empty : sql`AND tenant_id = ANY (${tenantIds})`;
  for await (const keys of totalsWhere(pool, sql`marked_in > ${afterStep} ${isWanted}`, nowMs)) {
    yield await markAlerts(pool, keys, nowMs);
  }
}

async function alertsOfRefusals(
  client: ClientBase,
  refusals: BudgetRefusal[],
  nowMs: number,
): Promise<Alert[]> {
  const live = await withOwners(client, refusals, nowMs);
  const budgets = live.flatMap(({ owner, labels, atMs, limitName, figures }) =>
    chainsAt(owner, labels, atMs).flatMap((chain) => {
      const armedBy = chain.map(({ name }) => name);
      return budgetsOf(chain, owner, labels, atMs)
        .filter(({ term }) => term.name === limitName)
        .map((budget) => ({ ...budget, atMs, endMs: budget.term.endMs, armedBy, figures }));
    }),
  );
  return (await readContexts(client, budgets)).map((context, place): Alert => {
    const { owner, balanceId, term, atMs, endMs, figures } = budgets[place]!;
    const { tenantId, expiresAt, corrected } = context;
    const type = 'budget.refused';
    const period = endMs === NEVER_MS ? term.amount : endMs;
    const id = alertId(type, owner.id, balanceId, period, corrected);
    const data = { ...context.data, ...figures, refusedAt: new Date(atMs) };
    return { id, type, tenantId, expiresAt, data };
  });
}

/** The refusals that the fold has left, or some, a page at a time. A page is dropped once it was taken. */
export async function* refusalAlerts(
  pool: Pool,
  nowMs: number,
  ids?: string[],
): AsyncGenerator<Alert[]> {
  if (ids?.length === 0) return;
  // In the order of ids, so that a scan ends even while refusals keep coming.
  for (let afterId = ''; ;) {
    const { rows } = await pool.query<{ id: string; details: BudgetRefusal }>(
      `SELECT id, details FROM budget_refusals WHERE id > $1 AND ($2::text[] IS NULL OR id = ANY ($2))
       ORDER BY id LIMIT ${REFUSALS_PER_PAGE}`,
      [afterId, ids],
    );
    if (rows.length === 0) break;
    const refusals = rows.map(({ details }) => details).sort((one, other) => one.atMs - other.atMs);
    yield await inOneSnapshot(pool, (client) => alertsOfRefusals(client, refusals, nowMs));
    await pool.query('DELETE FROM budget_refusals WHERE id = ANY ($1)', [rows.map(({ id }) => id)]);
    // PGlite has no autovacuum.
    await pool.query('VACUUM (SKIP_LOCKED, TRUNCATE false) budget_refusals');
    afterId = rows.at(-1)!.id;
  }
}
