import { Controller, Query } from '@nestjs/common';
import { type BudgetOutlook, DAY_MS, type QueryOf, type ResponseOf, routes } from '@weir/contracts';
import { balanceKeyOf, NEVER_MS } from '@weir/engine';
import type { ClientBase } from 'pg';
import { type Caller, tenantScope } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { notFound } from '../../platform/http/problem';
import { Database } from '../../platform/postgres/database';
import { andEquals, rowsOf, sql } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { HOUR_MS, iso, MINUTE_MS } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import {
  type BudgetState,
  inOneSnapshot,
  readBudgetStates,
  type TotalKey,
  withOwners,
} from './budget-state';
import { restamp } from './stamps';

/** A forecast from further ahead than this says nothing. */
const HORIZON_MS = 3650 * DAY_MS;
const FIRST_TOTALS = 500;

const idOf = ({ owner, balanceId }: BudgetState): string =>
  balanceKeyOf({ ownerId: owner.id, balanceId });

function fullestFirst(one: BudgetState, other: BudgetState): number {
  return (
    other.fullness - one.fullness || other.used - one.used || (idOf(one) < idOf(other) ? -1 : 1)
  );
}

/** A budget with expiring grants has several totals, so more may have to be read than are wanted. */
async function readFullest(
  client: ClientBase,
  tenantId: string | undefined,
  top: number,
  nowMs: number,
): Promise<BudgetState[]> {
  for (let limit = FIRST_TOTALS; ; limit *= 4) {
    const keys = await rowsOf<TotalKey & { fullness: number }>(
      client,
      sql`SELECT owner_id AS "ownerId", balance_id AS "balanceId", labels, fullness FROM budget_totals
        WHERE period_end > ${nowMs} AND fullness IS NOT NULL ${andEquals(sql`tenant_id`, tenantId)}
        ORDER BY fullness DESC, used DESC, owner_id, balance_id LIMIT ${limit}`,
    );
    const least = keys[limit - 1]?.fullness ?? -Infinity;
    const budgets = (
      await readBudgetStates(client, await withOwners(client, keys, nowMs), nowMs)
    ).filter(
      ({ term, quota, fullness }) =>
        term.mode === 'enforce' && quota < Infinity && fullness >= least,
    );
    if (budgets.length >= top || keys.length < limit)
      return budgets.sort(fullestFirst).slice(0, top);
  }
}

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
    chainRemaining: chainRemaining === Infinity ? null : chainRemaining,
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
    await this.ledger.compactTotals(tenantId);
    // One tenant does not wait for all the others, and theirs are not for the deciding thread.
    if (tenantId) await restamp(pools.reports, () => this.clock.nowMs(), { tenantId });
    else await this.ledger.runBookJob('stamps');
    const nowMs = this.clock.nowMs();
    const budgets = await inOneSnapshot(pools.reports, (client) =>
      readFullest(client, tenantId, query.top, nowMs),
    );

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
