import type { Period } from '@weir/contracts';
import {
  afterRestart,
  type Calendar,
  isBillingBalance,
  restartMsOf,
  rolledOutOf,
} from '@weir/engine';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { keeperOf, readCredit, unspentOf } from '../../catalog/owners/credit';
import { readTenures } from '../../catalog/owners/history';
import { readTotals } from '../../sync/budget-totals';

/** Moves the unspent grants of the months and years that a restart ended into those that it began. */
export async function carryGrants(
  draft: ChangeDraft,
  { id: tenantId, createdAt }: { id: string; createdAt: Date },
  calendar: Calendar,
  restartMs: number,
): Promise<void> {
  const { tx } = draft;
  const lastMs = restartMs - 1;
  const formerRestartMs = calendar.betweenRestarts(lastMs).startMs;
  const keys = await tx.key.findMany({
    where: { tenantId, deletedAt: null },
    select: { id: true },
  });
  const credits = (await readCredit(tx, [tenantId, ...keys.map(({ id }) => id)], restartMs, {}))
    .filter(({ balanceId }) => isBillingBalance(balanceId))
    .filter(({ balanceId }) => restartMsOf(balanceId) === formerRestartMs)
    .map((credit) => ({ ...credit, tenantId }));
  if (credits.length === 0) return;
  const totals = await readTotals(tx, credits, lastMs);
  const tenures = await readTenures(
    tx,
    credits.map(({ ownerId }) => ({ ownerId, startMs: lastMs, endMs: restartMs })),
  );

  for (const [place, credit] of credits.entries()) {
    const { ownerId, balanceId, budgetId, periodEndMs } = credit;
    const budget = keeperOf(credit, tenures[place]![0]?.limits ?? []);
    const total = totals.find((one) => one.ownerId === ownerId && one.balanceId === balanceId);
    const rolledOver = Math.min(rolledOutOf(total?.carry), budget?.rollover?.max ?? 0);
    const amount = budget && !budget.overrides ? (budget.amount ?? Infinity) : credit.budgetAmount;
    const granted = unspentOf(credit, amount + rolledOver);
    if (granted === 0) continue;

    const period = budgetId.split(':')[2] as Period;
    const [ended, begun] = [lastMs, restartMs].map((atMs) =>
      calendar.budgetPeriodAt(period, atMs, +createdAt),
    );
    const heirId = afterRestart(balanceId, restartMs);
    const moved = {
      kind: 'budget',
      tenantId,
      ownerId,
      used: 0,
      labels: credit.labels ?? undefined,
    } as const;
    draft.adjust({ ...moved, balanceId, periodEndMs, granted: -granted });
    draft.adjust({ ...moved, balanceId: heirId, periodEndMs: begun!.endMs, granted });
    // So that a void finds them. Those that an earlier restart carried are older than their period.
    const since = new Date(ended!.startMs === formerRestartMs ? 0 : ended!.startMs);
    await tx.grant.updateMany({
      where: { ownerId, balanceId, createdAt: { gte: since } },
      data: { balanceId: heirId },
    });
  }
}
