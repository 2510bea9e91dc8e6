import { Controller, Query } from '@nestjs/common';
import { type BudgetOutlook, DAY_MS, type QueryOf, type ResponseOf, routes } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { notFound } from '../../platform/http/problem';
import { Database } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { HOUR_MS, iso, MINUTE_MS } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import type { BudgetState } from './budget-state';
import { findFullestBudgets } from './fullest-budgets';

/** A forecast from further ahead than this says nothing. */
const HORIZON_MS = 3650 * DAY_MS;

/** At the pace since `sinceMs`. A grant that expires first takes what it has left with it. */
function runsOutAt(budget: BudgetState, sinceMs: number, nowMs: number): string | null {
  const { term, parts, used, remaining, endMs } = budget;
  if (used <= 0 || remaining === 0) return null;
  // A first burst is no pace.
  const elapsedMs = Math.max(nowMs - sinceMs, term.period === 'hour' ? MINUTE_MS : HOUR_MS);
  let atMs = nowMs;
  for (const part of parts) {
    atMs = Math.min(part.endMs, atMs + Math.ceil((part.remaining * elapsedMs) / used));
  }
  return atMs < Math.min(endMs, nowMs + HORIZON_MS) ? iso(atMs) : null;
}

function outlookOf(budget: BudgetState, sinceMs: number, nowMs: number): BudgetOutlook {
  const { owner, term, labels, quota, used, chainRemaining, endMs } = budget;
  return {
    owner: owner.key ? 'key' : 'tenant',
    ownerId: owner.id,
    ownerName: (owner.key ?? owner.tenant).name,
    tenantId: owner.tenant.id,
    tenantName: owner.tenant.name,
    limitName: term.name,
    labels,
    meter: term.meter,
    period: term.period,
    quota: Math.max(0, quota),
    used,
    overflowTo: term.overflowTo ?? undefined,
    chainRemaining,
    resetsAt: endMs === NEVER_MS ? null : iso(endMs),
    runsOutAt: runsOutAt(budget, sinceMs, nowMs),
  };
}

@Controller()
export class BudgetsController {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
  ) {}

  @Serve(routes.listBudgetOutlooks)
  async list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<typeof routes.listBudgetOutlooks>,
  ): Promise<ResponseOf<typeof routes.listBudgetOutlooks>> {
    const tenantId = tenantScope(caller, query.tenantId);
    const { prisma, pools } = this.database;
    if (tenantId && !(await prisma.tenant.count({ where: { id: tenantId } }))) {
      throw notFound('tenant');
    }
    await this.ledger.catchUp();
    await this.ledger.compactTotals();
    const nowMs = this.clock.nowMs();
    const budgets = await findFullestBudgets(pools.reports, tenantId, query.top, nowMs);

    const totals = await prisma.budgetTotal.findMany({
      where: {
        OR: budgets.map(({ owner, parts }) => ({
          ownerId: owner.id,
          balanceId: { in: parts.map(({ balanceId }) => balanceId) },
        })),
        periodEnd: { gt: nowMs },
      },
      orderBy: { createdAt: 'asc' },
    });
    const items = budgets.map((budget) => {
      const firstUsed = totals.find(
        ({ ownerId, balanceId }) =>
          ownerId === budget.owner.id && budget.parts.some((part) => part.balanceId === balanceId),
      );
      return outlookOf(budget, firstUsed?.createdAt.getTime() ?? nowMs, nowMs);
    });
    return { items };
  }
}
