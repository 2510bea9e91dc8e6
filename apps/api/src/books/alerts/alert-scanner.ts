import type { Pool } from 'pg';
import type { Book } from '../../sync/book';
import type { TotalKey } from '../budgets/budget-state';
import { readStamping, restamp } from '../budgets/stamps';
import { missingPriceAlerts } from '../unpriced/unpriced-calls';
import { markAlerts, refusalAlerts, thresholdAlerts } from './budget-alerts';
import { BudgetRefusalsBook } from './budget-refusals.book';
import { ChargedBudgetsBook } from './charged-budgets.book';
import { expiryAlerts } from './expiry-alerts';
import type { Subscriber } from './outbox';
import { type Alert, raise } from './raise';
import { Recent } from './recent';

const wantsMarks = ({ events }: Subscriber): boolean =>
  events.includes('budget.warning') || events.includes('budget.exhausted');

/** Raises what no change causes. Any number of processes may scan; a webhook is sent each once. */
export class AlertScanner {
  private readonly charged = new Recent<TotalKey>();
  private readonly refusalIds = new Recent<string>();
  /** The tenants whose marks some webhook wants, with null for all. */
  private watched = new Set<string | null>();
  private last?: { step: number; audience: string };

  constructor(
    private readonly pool: Pool,
    private readonly nowMs: () => number,
  ) {}

  openBooks(): Book[] {
    const { watched } = this;
    const isWatched = (tenantId: string): boolean => watched.has(null) || watched.has(tenantId);
    return [
      new BudgetRefusalsBook(this.refusalIds),
      new ChargedBudgetsBook(this.charged, isWatched),
    ];
  }

  /** Of the calls that this process has just folded. Its cost is bounded, whatever a tenant does. */
  async scanRecent(): Promise<void> {
    const { pool } = this;
    const subscribers = await this.readSubscribers();
    this.watched = new Set(subscribers.filter(wantsMarks).map(({ tenantId }) => tenantId));
    const marks = await markAlerts(pool, this.charged.take(), this.nowMs());
    const refusals = refusalAlerts(pool, this.nowMs(), this.refusalIds.take());
    await this.raiseAll([[marks], refusals, missingPriceAlerts(pool)], subscribers);
  }

  /** Of all budgets and keys, however long that takes. */
  async sweep(): Promise<void> {
    const { pool } = this;
    const subscribers = await this.readSubscribers();
    const scans = [refusalAlerts(pool, this.nowMs())];
    if (subscribers.some(({ events }) => events.includes('key.expiring'))) {
      scans.push(expiryAlerts(pool, this.nowMs()));
    }
    scans.push(this.thresholdAlerts(subscribers.filter(wantsMarks)));
    await this.raiseAll(scans, subscribers);
  }

  private async readSubscribers(): Promise<Subscriber[]> {
    const { rows } = await this.pool.query<Subscriber>(
      `SELECT id, events, tenant_id AS "tenantId", when_labels AS "when"
       FROM webhooks WHERE status = 'active' ORDER BY id`,
    );
    return rows;
  }

  private async raiseAll(
    scans: (AsyncIterable<Alert[]> | Alert[][])[],
    subscribers: Subscriber[],
  ): Promise<void> {
    for (const pages of scans) {
      for await (const alerts of pages) {
        await raise(this.pool, alerts, subscribers, new Date(this.nowMs()));
      }
    }
  }

  /** Of the totals that were stamped since the last sweep; of all, if the audience has changed. */
  private async *thresholdAlerts(subscribers: Subscriber[]): AsyncGenerator<Alert[]> {
    if (subscribers.length === 0) return;
    await restamp(this.pool, this.nowMs, { isInAHurry: true });
    const { step } = await readStamping(this.pool);
    const audience = JSON.stringify(subscribers);
    const { last } = this;
    const afterStep = last?.audience === audience && last.step <= step ? last.step : 0;
    if (afterStep === step) return;
    yield* thresholdAlerts(this.pool, subscribers, afterStep, this.nowMs());
    this.last = { step, audience };
  }
}
