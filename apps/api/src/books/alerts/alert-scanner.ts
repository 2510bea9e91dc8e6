import type { WebhookEvent } from '@weir/contracts';
import { readChangesSince } from '../../catalog/changes/change-log';
import type { Stores } from '../../sync/stores';
import { expiryAlerts } from './expiry-alerts';
import { type Subscriber, tenantsHeard } from './outbox';
import { type Alert, raise } from './raise';
import { refusalAlerts } from './refusal-alerts';
import { thresholdAlerts } from './threshold-alerts';

/** A total is stamped before it commits, and by another process's clock. */
const LATE_TOTALS_MS = 60_000;

/** Raises what no change causes. Any number of processes may look; a webhook hears of each once. */
export class AlertScanner {
  private lastLook?: { atMs: number; revision: number; audience: string };

  constructor(private readonly stores: Pick<Stores, 'pool' | 'nowMs'>) {}

  async look(): Promise<void> {
    const { pool } = this.stores;
    const nowMs = this.stores.nowMs();
    const { rows: subscribers } = await pool.query<Subscriber>(
      `SELECT id, events, tenant_id AS "tenantId" FROM webhooks WHERE status = 'active' ORDER BY id`,
    );
    const wanting = (...types: WebhookEvent[]): Subscriber[] =>
      subscribers.filter(({ events }) => types.some((type) => events.includes(type)));

    const looks = [
      refusalAlerts(pool, nowMs),
      this.thresholdAlerts(wanting('budget.warning', 'budget.exhausted'), nowMs),
    ];
    if (wanting('key.expiring').length > 0) looks.push(expiryAlerts(pool, nowMs));
    for (const pages of looks) {
      for await (const alerts of pages) await raise(pool, alerts, subscribers, new Date(nowMs));
    }
  }

  /** Of the totals that moved and the owners that changed; of all, if a plan or the audience did. */
  private async *thresholdAlerts(
    subscribers: Subscriber[],
    nowMs: number,
  ): AsyncGenerator<Alert[]> {
    if (subscribers.length === 0) {
      this.lastLook = undefined;
      return;
    }
    const { pool } = this.stores;
    const audience = JSON.stringify(subscribers);
    const last = this.lastLook?.audience === audience ? this.lastLook : undefined;
    const { revision, changes } = await readChangesSince(
      pool,
      last?.revision ?? Number.MAX_SAFE_INTEGER,
    );
    const touched = changes?.flatMap((change) => change.touched);
    const isPartial = last && touched && !touched.some((id) => id.startsWith('plan_'));
    const scope = {
      tenantIds: tenantsHeard(subscribers),
      since: new Date(isPartial ? last.atMs - LATE_TOTALS_MS : 0),
      ownerIds: isPartial ? touched : [],
    };
    yield* thresholdAlerts(pool, scope, nowMs);
    this.lastLook = { atMs: nowMs, revision, audience };
  }
}
