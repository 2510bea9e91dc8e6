import { addExactly, type CallFacts, type ExactSum } from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalendars } from '../../catalog/calendars';
import { rowSender } from '../../platform/postgres/insert-rows';
import { QUARTER_MS } from '../../platform/time/units';
import type { Book } from '../../sync/book';
import { nameMeters } from '../usage/meter-names';

/** Keeps the search for a row short, however many meters a tenant names. Rows may repeat. */
const MAX_OPEN_ROWS = 128;

interface MonthSum {
  tenantId: string;
  /** Of its quarter-hour, which no month's start divides; for writing, of its month. */
  startMs: number;
  budget: string;
  meter: string;
  amount: ExactSum;
}

const addSums = rowSender<MonthSum>(
  ['tenantId', 'startMs', 'budget', 'meter', 'amount'],
  (sent) => `
    INSERT INTO month_sums AS kept (tenant_id, month_start, budget, meter, amount)
    SELECT "tenantId", to_timestamp("startMs"::int8 / 1000), budget, meter, sum(amount::numeric)
    FROM ${sent} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (tenant_id, month_start, budget, meter)
      DO UPDATE SET amount = kept.amount + excluded.amount`,
);

/** For statements: each tenant's cost in a billing month, and what its own budgets paid. */
export class MonthsBook implements Book {
  private readonly sums: MonthSum[] = [];
  private readonly openByTenant = new Map<string, MonthSum[]>();

  add(facts: CallFacts): void {
    if (!facts.isCharged) return;
    for (const [meter, amount] of facts.cost) this.addSum(facts, '', meter, amount);
    for (const { owner, term, each } of facts.postings) {
      if (owner === 'tenant' && term.mode === 'enforce') {
        this.addSum(facts, term.name, term.meter, each);
      }
    }
  }

  async write(client: ClientBase): Promise<void> {
    const { sums } = this;
    if (sums.length === 0) return;
    const calendarOf = await readCalendars(client, sums);
    for (const sum of sums) {
      sum.startMs = calendarOf(sum.tenantId).monthAt(sum.startMs).startMs;
    }
    const costs = sums.filter(({ budget }) => budget === '');
    await nameMeters(client, costs);
    await addSums(client, sums);
  }

  private addSum(facts: CallFacts, budget: string, meter: string, each: number): void {
    if (each === 0) return;
    const { tenantId, atMs, count } = facts;
    const startMs = atMs - (atMs % QUARTER_MS);
    let open = this.openByTenant.get(tenantId);
    if (open?.[0]?.startMs !== startMs || open.length >= MAX_OPEN_ROWS) {
      this.openByTenant.set(tenantId, (open = []));
    }
    let sum = open.find((sum) => sum.budget === budget && sum.meter === meter);
    if (!sum) {
      open.push((sum = { tenantId, startMs, budget, meter, amount: 0 }));
      this.sums.push(sum);
    }
    sum.amount = addExactly(sum.amount, count, each);
  }
}
