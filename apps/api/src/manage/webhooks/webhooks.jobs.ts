import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS, webhookEventSchema } from '@weir/contracts';
import { enqueue } from '../../books/alerts/outbox';
import type { AuditEntry, ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes } from '../../catalog/changes/changes.service';
import { Jobs } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { SettledTime } from '../../platform/time/settled-time';
import { Sender } from './sender.service';

const LOG_KEPT_MS = 30 * DAY_MS;
const LOG_KEPT_PER_WEBHOOK = 1000;

/** At least `minMs`, and long enough that looking takes no more than a twentieth of the time. */
function sparingly(minMs: number): (lastRunMs: number) => number {
  return (lastRunMs) => Math.max(minMs, lastRunMs * 20);
}

async function announce(entry: AuditEntry, { tx, now }: ChangeDraft): Promise<void> {
  const { data: type } = webhookEventSchema.safeParse(entry.action);
  const subject = entry.after ?? entry.before;
  if (!type || !subject) return;
  const { tenantId } = entry;
  const tenant = await tx.tenant.findUnique({
    where: { id: tenantId! },
    select: { externalId: true },
  });
  const data = { ...subject, tenantExternalId: tenant?.externalId ?? undefined };
  await enqueue(tx, [{ type, tenantId, data }], now);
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
    this.changes.onAudit((entry, draft) => {
      return announce(entry, draft);
    });
    this.jobs.repeat('Sending webhooks', 1000, () => this.sender.dispatch());
    this.jobs.repeat('Pruning webhook deliveries', sparingly(60_000), () => this.prune());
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
