import { Inject, Injectable } from '@nestjs/common';
import type { Engine } from '@weir/engine';
import { Gauge } from 'prom-client';
import { version } from '../../../../package.json';
import { capsOf, ENGINE } from '../platform/engine';
import { coalesced, succeedsWithin } from '../platform/jobs/waiting';
import { Metrics } from '../platform/metrics';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Readiness } from './readiness.service';

const PATIENCE_MS = 1000;

/** The metrics that have to be asked of a store. One that it cannot give keeps its last value. */
@Injectable()
export class Vitals {
  private readonly storeUp: Gauge<'store'>;
  private readonly failingWebhooks: Gauge<'owner'>;
  private readonly capUsage: Gauge<'cap'>;
  // Shared, so that scrapes do not pile up on a slow store.
  private readonly measureWebhooks = coalesced(() => this.countFailingWebhooks());
  private readonly measureBacklog = coalesced(() => this.findLargestBacklog());

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
    private readonly settings: Settings,
  ) {
    const gauge = <Label extends string>(name: string, label: Label, help: string): Gauge<Label> =>
      new Gauge({ name, help, labelNames: [label], registers: [metrics.registry] });
    gauge('weir_build_info', 'version', "Always 1, with this process's version").set(
      { version },
      1,
    );
    this.storeUp = gauge('weir_store_up', 'store', '1 if this process can use the store');
    this.failingWebhooks = gauge(
      'weir_webhooks_failing',
      'owner',
      'Active webhooks whose latest delivery failed',
    );
    this.capUsage = gauge(
      'weir_cap_usage_ratio',
      'cap',
      'How much of a cap the fullest shard or tenant uses',
    );
  }

  async measure(): Promise<void> {
    const [failing] = await Promise.all([
      this.readiness.failingStores(),
      succeedsWithin(PATIENCE_MS, this.measureWebhooks()),
      succeedsWithin(PATIENCE_MS, this.measureBacklog()),
    ]);
    for (const store of ['postgres', 'redis']) {
      this.storeUp.set({ store }, failing.includes(store) ? 0 : 1);
    }
    const { maxHolds, maxBalances } = capsOf(this.settings);
    const { holds, balances } = this.metrics.fullest;
    this.capUsage.set({ cap: 'holds' }, holds.read() / maxHolds);
    this.capUsage.set({ cap: 'balances' }, balances.read() / maxBalances);
  }

  private async countFailingWebhooks(): Promise<void> {
    const { rows } = await this.database.pools.reports.query<Record<string, number>>(
      `SELECT count(*) FILTER (WHERE tenant_id IS NULL)::int AS platform,
         count(tenant_id)::int AS tenant
       FROM webhooks WHERE status = 'active' AND (
         SELECT error FROM webhook_deliveries WHERE webhook_id = webhooks.id AND attempts > 0
         ORDER BY id DESC LIMIT 1) IS NOT NULL`,
    );
    for (const [owner, count] of Object.entries(rows[0]!))
      this.failingWebhooks.set({ owner }, count);
  }

  private async findLargestBacklog(): Promise<void> {
    const statuses = await Promise.all(
      this.engine.shards.map((shard) => this.engine.status(shard)),
    );
    const bytes = Math.max(...statuses.map(({ backlogBytes }) => backlogBytes));
    this.capUsage.set({ cap: 'backlog' }, bytes / capsOf(this.settings).maxBacklogBytes);
  }
}
