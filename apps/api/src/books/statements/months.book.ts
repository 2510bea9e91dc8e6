import { addExactly, type CallFacts, type ExactSum } from '@weir/engine';
import type { ClientBase } from 'pg';
import { readCalendars } from '../../catalog/calendars';
import { rowSender } from '../../platform/postgres/insert-rows';
import { QUARTER_MS } from '../../platform/time/units';
import type { Book } from '../../sync/book';
import { isFromStranger } from '../usage/dimensions';
import { nameMeters } from '../usage/meter-names';

/** Keeps the search for a row short, however many meters a tenant names. Rows may repeat. */
const MAX_OPEN_ROWS = 128;

const MONTH_START = `'epoch'::timestamptz + "startMs"::int8 * interval '1 ms'`;

interface Sum {
  budget: string;
  meter: string;
  amount: ExactSum;
}

/** A tenant's calls in a quarter-hour, which no month's start divides but a restart. */
interface Slot {
  tenantId: string;
  quarterMs: number;
  /** The last that the calls came after. */
  restartMs: number;
  allowed: number;
  rejected: number;
  unpriced: number;
  sums: Sum[];
}

type OfMonth = { tenantId: string; startMs: number };
type MonthSum = OfMonth & Sum;
type MonthCalls = OfMonth & Pick<Slot, 'allowed' | 'rejected' | 'unpriced'>;

const addSums = rowSender<MonthSum>(
  ['tenantId', 'startMs', 'budget', 'meter', 'amount'],
  (sent) => `
    INSERT INTO month_sums AS kept (tenant_id, month_start, budget, meter, amount)
    SELECT "tenantId", ${MONTH_START}, budget, meter, sum(amount::numeric)
    FROM ${sent} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (tenant_id, month_start, budget, meter)
      DO UPDATE SET amount = kept.amount + excluded.amount`,
);

const addCalls = rowSender<MonthCalls>(
  ['tenantId', 'startMs', 'allowed', 'rejected', 'unpriced'],
  (sent) => `
    INSERT INTO month_calls AS kept (tenant_id, month_start, allowed, rejected, unpriced)
    SELECT "tenantId", ${MONTH_START}, sum(allowed::int8), sum(rejected::int8), sum(unpriced::int8)
    FROM ${sent} GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (tenant_id, month_start) DO UPDATE
      SET allowed = kept.allowed + excluded.allowed, rejected = kept.rejected + excluded.rejected,
        unpriced = kept.unpriced + excluded.unpriced`,
);

/** For statements: each tenant's cost in a billing month, and what its own budgets paid. */
export class MonthsBook implements Book {
  private readonly slots: Slot[] = [];
  private readonly openByTenant = new Map<string, Slot>();

  add(facts: CallFacts): void {
    // A call with an unknown key meets no limits, and so goes by its time.
    const restartMs = isFromStranger(facts) ? facts.atMs : facts.restartMs;
    const isCounted = facts.isCall && restartMs > 0 && facts.tenantId !== '';
    if (!isCounted && !facts.isCharged) return;
    const slot = this.slotFor(facts, restartMs);
    if (isCounted) slot[facts.code === 'ok' ? 'allowed' : 'rejected'] += facts.count;
    if (!facts.isCharged) return;
    if (facts.unpriced) slot.unpriced += facts.count;

    const addSum = (budget: string, meter: string, each: number): void => {
      if (each === 0) return;
      let sum = slot.sums.find((sum) => sum.budget === budget && sum.meter === meter);
      if (!sum) slot.sums.push((sum = { budget, meter, amount: 0 }));
      sum.amount = addExactly(sum.amount, facts.count, each);
    };
    for (const [meter, amount] of facts.cost) addSum('', meter, amount);
    for (const { owner, term, each } of facts.postings) {
      if (owner === 'tenant' && term.mode === 'enforce') addSum(term.name, term.meter, each);
    }
  }

  async write(client: ClientBase): Promise<void> {
    if (this.slots.length === 0) return;
    const calendarOf = await readCalendars(client, this.slots);
    const sums: MonthSum[] = [];
    const calls: MonthCalls[] = [];
    for (const slot of this.slots) {
      const { tenantId, allowed, rejected, unpriced } = slot;
      const calendar = calendarOf(tenantId);
      const { startMs } = calendar.monthAt(calendar.billedAtMs(slot.quarterMs, slot.restartMs));
      for (const sum of slot.sums) sums.push({ tenantId, startMs, ...sum });
      if (startMs >= (calendar.restartsMs[0] ?? Infinity)) {
        calls.push({ tenantId, startMs, allowed, rejected, unpriced });
      }
    }
    const costs = sums.filter(({ budget }) => budget === '');
    await nameMeters(client, costs);
    await addSums(client, sums);
    await addCalls(client, calls);
  }

  private slotFor({ tenantId, atMs }: CallFacts, restartMs: number): Slot {
    const quarterMs = atMs - (atMs % QUARTER_MS);
    const open = this.openByTenant.get(tenantId);
    const isOpen = open?.quarterMs === quarterMs && open.restartMs === restartMs;
    if (isOpen && open.sums.length < MAX_OPEN_ROWS) return open;
    const slot = { tenantId, quarterMs, restartMs, allowed: 0, rejected: 0, unpriced: 0, sums: [] };
    this.openByTenant.set(tenantId, slot);
    this.slots.push(slot);
    return slot;
  }
}
