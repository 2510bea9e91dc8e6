import type { WebhookEvent } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import type { Pool } from 'pg';
import { readBudgetAmounts } from '../budgets/budget-amounts';
import { type BudgetState, readBudgetStates, withOwners } from '../budgets/budget-state';
import { type Candidate, findCandidates } from '../budgets/candidates';
import { alertId, type BudgetSubject, readSubjects } from './budget-subjects';
import type { Alert } from './raise';

const WARNING_PERCENT = 80;
const CANDIDATES_PER_PAGE = 10_000;

/** Which totals to look at: those that moved since a time, and all of some owners. */
export interface LookScope {
  tenantIds: string[] | null;
  since: Date;
  ownerIds: string[];
}

const IN_SCOPE = `(updated_at >= $7 OR owner_id = ANY ($8)) AND used > 0
  AND (owner_id, balance_id) > ($9, $10)`;

/** Prepaid credit has no period, so there each top-up starts a new round. */
function roundOf({ endMs, parts }: BudgetState, subject: BudgetSubject): string {
  const period =
    endMs === NEVER_MS ? alertId(parts.at(-1)!.quota, subject.grantedForAWhile) : endMs;
  return alertId(period, subject.alertAt && subject.corrected);
}

function alertsOf(budget: BudgetState, subject: BudgetSubject): Alert[] {
  const { owner, balanceId, quota, used, chainRemaining } = budget;
  const { alertAt, tenantId, expiresAt } = subject;
  const alertFor = (type: WebhookEvent, reached: number, percent?: number): Alert[] => {
    if (used <= 0 || BigInt(used) * 100n < BigInt(quota) * BigInt(reached)) return [];
    const id = alertId(
      type,
      owner.id,
      balanceId,
      roundOf(budget, subject),
      percent && `${percent}%`,
    );
    const data = { ...subject.data, percent, quota, used, chainRemaining };
    return [{ id, type, tenantId, expiresAt, data }];
  };
  return [
    ...(alertAt?.flatMap((percent) => alertFor('budget.warning', percent, percent)) ??
      alertFor('budget.warning', WARNING_PERCENT)),
    ...alertFor('budget.exhausted', 100),
  ];
}

/** Every threshold that a budget in scope is past, heard of or not, a page at a time. */
export async function* thresholdAlerts(
  pool: Pool,
  { tenantIds, since, ownerIds }: LookScope,
  nowMs: number,
): AsyncGenerator<Alert[]> {
  const amounts = await readBudgetAmounts(pool, tenantIds);
  const percents = new Set(amounts.flatMap(({ budget }) => budget.alertAt ?? []));
  // A little less, as SQL's shares are rounded.
  const overShare = Math.min(WARNING_PERCENT, ...percents) / 100 - 1e-6;
  // A grant that expires changes its budget's quota, and no total.
  const expired = await pool.query<{ id: string }>(
    'SELECT DISTINCT owner_id AS id FROM grants WHERE expires_at > $1 AND expires_at <= $2',
    [since.getTime() === 0 ? new Date(nowMs) : since, new Date(nowMs)],
  );
  const changedIds = [...ownerIds, ...expired.rows.map(({ id }) => id)];

  let candidates: Candidate[] = [];
  do {
    const last = candidates.at(-1);
    candidates = await findCandidates(pool, {
      ...{ amounts, tenantIds, nowMs, overShare },
      where: {
        text: IN_SCOPE,
        values: [since, changedIds, last?.ownerId ?? '', last?.balanceId ?? ''],
      },
      orderBy: 'owner_id, balance_id',
      limit: CANDIDATES_PER_PAGE,
    });
    yield await withOwners(pool, candidates, nowMs, async (client, live) => {
      const budgets = await readBudgetStates(client, live, nowMs);
      const subjects = await readSubjects(
        client,
        budgets.map((budget) => ({ ...budget, atMs: nowMs })),
      );
      return budgets.flatMap((budget, place) => alertsOf(budget, subjects[place]!));
    });
  } while (candidates.length === CANDIDATES_PER_PAGE);
}
