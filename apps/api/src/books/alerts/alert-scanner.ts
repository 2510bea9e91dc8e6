import type { WebhookEvent } from '@weir/contracts';
import type { Pool } from 'pg';
import { readStamping, restamp } from '../budgets/stamps';
import { missingPriceAlerts } from '../unpriced/unpriced-calls';
import { refusalAlerts, thresholdAlerts } from './budget-alerts';
import { expiryAlerts } from './expiry-alerts';
import type { Subscriber } from './outbox';
import { type Alert, raise } from './raise';

/** Raises what no change causes. Any number of processes may scan; a webhook is sent each once. */
export class AlertScanner {
  private last?: { step: number; audience: string };

  constructor(
    private readonly pool: Pool,
    private readonly nowMs: () => number,
  ) {}

  async scan(): Promise<void> {
    const { pool } = this;
    const { rows: subscribers } = await pool.query<Subscriber>(
      `SELECT id, events, tenant_id AS "tenantId", when_labels AS "when"
       FROM webhooks WHERE status = 'active' ORDER BY id`,
    );
    const wanting = (...types: WebhookEvent[]): Subscriber[] =>
      subscribers.filter(({ events }) => types.some((type) => events.includes(type)));

    const scans = [refusalAlerts(pool, this.nowMs()), missingPriceAlerts(pool)];
    if (wanting('key.expiring').length > 0) scans.push(expiryAlerts(pool, this.nowMs()));
    scans.push(this.thresholdAlerts(wanting('budget.warning', 'budget.exhausted')));
    for (const pages of scans) {
      for await (const alerts of pages)
        await raise(pool, alerts, subscribers, new Date(this.nowMs()));
    }
  }

  /** Of the totals that were stamped since the last scan; of all, if the audience has changed. */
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
