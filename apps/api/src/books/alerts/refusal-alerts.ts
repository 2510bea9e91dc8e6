import { NEVER_MS } from '@weir/engine';
import type { Pool } from 'pg';
import { resolveBudget, withOwners } from '../budgets/budget-state';
import type { BudgetRefusal } from './budget-refusals.book';
import { alertId, readSubjects } from './budget-subjects';
import type { Alert } from './raise';

const REFUSALS_PER_PAGE = 5000;

function alertsOf(pool: Pool, refusals: BudgetRefusal[], nowMs: number): Promise<Alert[]> {
  return withOwners(pool, refusals, nowMs, async (client, live) => {
    const occasions = live.flatMap(({ owner, labels, atMs, limitName, figures }) => {
      const budget = resolveBudget(owner, labels, atMs, ({ name }) => name === limitName);
      return budget ? { ...budget, atMs, endMs: budget.term.endMs, figures } : [];
    });
    return (await readSubjects(client, occasions)).map((subject, place): Alert => {
      const { owner, balanceId, term, atMs, endMs, figures } = occasions[place]!;
      const { tenantId, expiresAt, corrected } = subject;
      const type = 'budget.refused';
      const period = endMs === NEVER_MS ? term.amount : endMs;
      const id = alertId(type, owner.id, balanceId, period, corrected);
      const data = { ...subject.data, ...figures, refusedAt: new Date(atMs) };
      return { id, type, tenantId, expiresAt, data };
    });
  });
}

/** The refusals that the fold has left, a page at a time. A page is dropped once it was taken. */
export async function* refusalAlerts(pool: Pool, nowMs: number): AsyncGenerator<Alert[]> {
  // In the order of ids, so that a look ends even while refusals keep coming.
  for (let afterId = ''; ;) {
    const { rows } = await pool.query<{ id: string; details: BudgetRefusal }>(
      `SELECT id, details FROM budget_refusals WHERE id > $1 ORDER BY id LIMIT ${REFUSALS_PER_PAGE}`,
      [afterId],
    );
    if (rows.length === 0) break;
    const refusals = rows.map(({ details }) => details).sort((one, other) => one.atMs - other.atMs);
    yield await alertsOf(pool, refusals, nowMs);
    await pool.query('DELETE FROM budget_refusals WHERE id = ANY ($1)', [rows.map(({ id }) => id)]);
    // PGlite has no autovacuum.
    await pool.query('VACUUM (SKIP_LOCKED, TRUNCATE false) budget_refusals');
    afterId = rows.at(-1)!.id;
  }
}
