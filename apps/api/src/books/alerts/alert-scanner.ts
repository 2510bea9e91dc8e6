import type { WebhookEvent } from '@weir/contracts';
import type { Pool } from 'pg';
import type { Rest } from '../../platform/jobs/headroom';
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

const MARKS: WebhookEvent[] = ['budget.warning', 'budget.exhausted'];

function wanting(subscribers: Subscriber[], types: WebhookEvent[]): Subscriber[] {
  return subscribers.filter(({ events }) => types.some((type) => events.includes(type)));
}

/** Tells how many of some webhooks hear of a tenant. */
function countByTenant(subscribers: Subscriber[]): (tenantId: string) => number {
  const counts = new Map<string | null, number>();
  for (const { tenantId } of subscribers) counts.set(tenantId, (counts.get(tenantId) ?? 0) + 1);
  return (tenantId) => (counts.get(null) ?? 0) + (counts.get(tenantId) ?? 0);
}

/** Raises what no change causes. Any number of processes may scan; a webhook is sent each once. */
export class AlertScanner {
  private readonly charged = new Recent<TotalKey>();
  private readonly refusalIds = new Recent<string>();
  private webhooksForMarksOf = countByTenant([]);
  private last?: { step: number; audience: string };

  constructor(
    private readonly pool: Pool,
    private readonly nowMs: () => number,
  ) {}

  openBooks(): Book[] {
    const isWatched = (tenantId: string): boolean => this.webhooksForMarksOf(tenantId) > 0;
    return [
      new BudgetRefusalsBook(this.refusalIds),
      new ChargedBudgetsBook(this.charged, isWatched),
    ];
  }

  /** Of the calls that this process has just folded. Its cost is bounded, whatever a tenant does. */
  async scanRecent(): Promise<void> {
    const { pool } = this;
    const subscribers = await this.readSubscribers();
    this.webhooksForMarksOf = countByTenant(wanting(subscribers, MARKS));
    const charged = this.charged.take(this.webhooksForMarksOf);
    const refusalIds = this.refusalIds.take(
      countByTenant(wanting(subscribers, ['budget.refused'])),
    );
    const marks = await markAlerts(pool, charged, this.nowMs());
    const refusals = refusalAlerts(pool, this.nowMs(), refusalIds);
    await this.raiseAll([[marks], refusals, missingPriceAlerts(pool)]);
  }

  /** Of all budgets and keys, however long that takes. */
  async sweep(restAfter?: Rest): Promise<void> {
    const { pool } = this;
    const subscribers = await this.readSubscribers();
    const scans = [refusalAlerts(pool, this.nowMs())];
    if (wanting(subscribers, ['key.expiring']).length > 0) {
      scans.push(expiryAlerts(pool, this.nowMs()));
    }
    scans.push(this.thresholdAlerts(wanting(subscribers, MARKS)));
    await this.raiseAll(scans, restAfter);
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
    restAfter?: Rest,
  ): Promise<void> {
    const beganAtMs = this.nowMs();
    for (const pages of scans) {
      for await (const alerts of pages) {
        if (alerts.length === 0) continue;
        // A page is taken only once, and may be for a webhook that is newer than the scan.
        const subscribers = await this.readSubscribers();
        await raise(this.pool, alerts, subscribers, {
          beganAtMs,
          now: new Date(this.nowMs()),
          restAfter,
        });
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
