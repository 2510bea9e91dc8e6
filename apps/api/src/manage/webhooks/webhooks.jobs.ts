import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS, type WebhookEvent, webhookEventSchema } from '@weir/contracts';
import { enqueue } from '../../books/alerts/outbox';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes } from '../../catalog/changes/changes.service';
import { Jobs, sparingly } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { SettledTime } from '../../platform/time/settled-time';
import { announcePlanChanges } from './plan-changes';
import { Sender } from './sender.service';

const EVENTS_PER_STEP = 500;
const LOG_KEPT_MS = 30 * DAY_MS;
const LOG_KEPT_PER_WEBHOOK = 1000;

/** In steps, since an apply may change thousands of keys. */
async function announce({ tx, audits, now }: ChangeDraft): Promise<void> {
  const types = new Set<string>(webhookEventSchema.options);
  const events = audits.filter(
    ({ action, before, after }) => types.has(action) && (after ?? before),
  );
  for (let first = 0; first < events.length; first += EVENTS_PER_STEP) {
    const step = events.slice(first, first + EVENTS_PER_STEP);
    const tenants = await tx.tenant.findMany({
      where: { id: { in: step.map(({ tenantId }) => tenantId!) } },
      select: { id: true, externalId: true },
    });
    const externalIds = new Map(tenants.map(({ id, externalId }) => [id, externalId]));
    const occurrences = step.map(({ action, tenantId, before, after }) => ({
      type: action as WebhookEvent,
      tenantId,
      data: { ...(after ?? before), tenantExternalId: externalIds.get(tenantId!) ?? undefined },
    }));
    await enqueue(tx, occurrences, now);
  }
}

/** Fills the outbox, has it sent, and keeps it bounded. */
@Injectable()
export class WebhookJobs implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly changes: Changes,
    private readonly sender: Sender,
  ) {}

  onApplicationBootstrap(): void {
    this.changes.onChange(announce);
    this.changes.onChange(announcePlanChanges);
    this.jobs.repeat('Sending webhooks', 1000, () => this.sender.dispatch());
    this.jobs.repeat('Pruning webhook deliveries', sparingly({ times: 20, minMs: 60_000 }), () =>
      this.prune(),
    );
  }

  /** A failed `period.closed` may be an invoice that was never made, so no later delivery displaces it. */
  async prune(): Promise<void> {
    const { prisma } = this.database;
    const nowMs = this.time.nowMs();
    await prisma.$executeRaw`
      DELETE FROM webhook_deliveries WHERE id IN (
        SELECT id FROM (
          SELECT id, event, status, created_at, row_number() OVER (
            PARTITION BY webhook_id, status = 'pending' ORDER BY id DESC) AS place
          FROM webhook_deliveries) AS ranked
        WHERE created_at < ${new Date(nowMs - LOG_KEPT_MS)}
          OR (status <> 'pending' AND place > ${LOG_KEPT_PER_WEBHOOK}
            AND (event, status) <> ('period.closed', 'failed')))`;
  }
}
