import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { WITH_TENANT } from '../../access/ownership';
import { SYSTEM } from '../../catalog/changes/audit-entry';
import { Changes } from '../../catalog/changes/changes.service';
import { Headroom } from '../../platform/jobs/headroom';
import { Turns } from '../../platform/jobs/turns';
import { gathered } from '../../platform/jobs/waiting';
import { Log } from '../../platform/log';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { type Attempt, recordAttempts } from './attempts';
import { askedWaitMs, retryWaitMs } from './retry-schedule';
import { type Message, type AttemptResult, signedPost } from './signed-post';
import { slackMessage } from './slack-message';
import { webhookAudit } from './webhook.view';

/** After this, a delivery whose sender died is due again. */
const CLAIM_MS = 60_000;
const MAX_PER_WEBHOOK = 8;
/** A round ends with the payload that passes this. */
const ROUND_BYTES = 128 * 1024;
/** Past this many tenants' lanes, only a tenant that has none gets one, up to `MAX_LANES`. */
const SHARED_LANES = 32;
const MAX_LANES = 256;
/** While others wait, a lane is given up after the round that passes this. */
const TURN_MS = 2000;
const ACTIVITY = 'Recording webhook deliveries';

/** Its payload is the event, whatever the webhook's format. */
type Outgoing = Message & { format: string | null };
type Claimed = Outgoing & { webhookId: string; attempts: number };

interface Round {
  claimed: Claimed[];
  attempts: Promise<AttemptResult>[];
}

interface Lane {
  tenantId: string | null;
  drained: Promise<void>;
}

/**
 * Sends the outbox. Each webhook has a lane of its own, so a slow one delays no other. Tenants
 * take turns at lanes once those are short, and the platform's webhooks always have one.
 */
@Injectable()
export class Sender implements OnModuleDestroy {
  private readonly lanes = new Map<string, Lane>();
  /** Some webhook is waiting for a lane. */
  private isCrowded = false;
  private readonly stopping = new AbortController();
  private readonly starting = new Turns({
    eachTenant: 1,
    allTenants: Infinity,
    platform: Infinity,
  });
  /** Hundreds of attempts can end at once, so a webhook's are written together. */
  private readonly record = gathered((webhookId, attempts: Attempt[]) =>
    recordAttempts(this.database.pools.management, webhookId, attempts),
  );

  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly headroom: Headroom,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Starts on what is due, without waiting for any answer: each owner's longest overdue first. */
  async dispatch(): Promise<void> {
    const due = await this.database.prisma.$queryRaw<{ id: string; tenantId: string | null }[]>`
      SELECT id, tenant_id AS "tenantId" FROM webhooks, LATERAL (
        SELECT min(next_attempt_at) AS due_at FROM webhook_deliveries WHERE webhook_id = webhooks.id
      ) AS earliest
      WHERE status = 'active' AND due_at IS NOT NULL AND id <> ALL (${[...this.lanes.keys()]}::text[])
        AND greatest(due_at, paused_until) <= ${this.clock.now()}
      ORDER BY tenant_id IS NOT NULL, row_number() OVER (PARTITION BY tenant_id ORDER BY due_at), due_at
      LIMIT ${MAX_LANES * 2}`;
    this.isCrowded = false;
    for (const { id, tenantId } of due) {
      if (this.lanes.has(id)) continue;
      if (this.hasLaneFor(tenantId)) this.openLane(id, tenantId);
      else this.isCrowded = true;
    }
  }

  /** Resolves when all that was started is answered and recorded. */
  async idle(): Promise<void> {
    await Promise.all([...this.lanes.values()].map(({ drained }) => drained));
  }

  send({ format, ...message }: Outgoing): Promise<AttemptResult> {
    if (format === 'slack') message.payload = slackMessage(message.payload);
    return signedPost(message, {
      now: this.clock.now(),
      allowPrivate: this.settings.env.WEIR_WEBHOOKS_ALLOW_PRIVATE,
      signal: this.stopping.signal,
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.idle();
  }

  private hasLaneFor(tenantId: string | null): boolean {
    if (tenantId === null) return true;
    const holders = [...this.lanes.values()].flatMap((lane) => lane.tenantId ?? []);
    return holders.length < (holders.includes(tenantId) ? SHARED_LANES : MAX_LANES);
  }

  private openLane(webhookId: string, tenantId: string | null): void {
    const drained = this.drain(webhookId, tenantId)
      .then(
        () => this.log.working(ACTIVITY),
        (error: unknown) => this.log.failed(ACTIVITY, error),
      )
      .finally(() => this.lanes.delete(webhookId));
    this.lanes.set(webhookId, { tenantId, drained });
  }

  /** A failure ends the lane until the next dispatch, which spares an endpoint that is down. */
  private async drain(webhookId: string, tenantId: string | null): Promise<void> {
    const turnEndsAt = performance.now() + TURN_MS;
    while (!this.stopping.signal.aborted) {
      const { claimed, attempts } = await this.starting.run(tenantId, () =>
        this.startRound(webhookId, tenantId),
      );
      const outcomes = await Promise.all(attempts);
      if (outcomes.some(({ responseStatus }) => responseStatus === 410)) {
        return this.disable(webhookId, claimed[0]!.url);
      }
      if (claimed.length === 0 || outcomes.some(({ error }) => error !== null)) return;
      if (this.isCrowded && tenantId !== null && performance.now() > turnEndsAt) return;
    }
  }

  /** A tenant's rounds start one after another, as hundreds of connections at once hold up calls. */
  private async startRound(webhookId: string, tenantId: string | null): Promise<Round> {
    const { signal } = this.stopping;
    const party = tenantId && `${tenantId} webhooks`;
    if (party && !signal.aborted) await this.headroom.rest(party);
    const startedAt = performance.now();
    const claimed = signal.aborted ? [] : await this.claim(webhookId);
    const attempts = claimed.map((delivery) => this.attempt(delivery));
    if (party) this.headroom.noteStep(party, performance.now() - startedAt);
    return { claimed, attempts };
  }

  private claim(webhookId: string): Promise<Claimed[]> {
    const now = this.clock.now();
    return this.database.prisma.$queryRaw<Claimed[]>`
      WITH due AS MATERIALIZED (
        SELECT id, next_attempt_at, octet_length(payload) AS bytes FROM webhook_deliveries
        WHERE webhook_id = ${webhookId} AND next_attempt_at <= ${now}
        ORDER BY next_attempt_at LIMIT ${MAX_PER_WEBHOOK} FOR UPDATE SKIP LOCKED),
      placed AS (SELECT id, sum(bytes) OVER (ORDER BY next_attempt_at, id) - bytes AS bytes_before FROM due)
      UPDATE webhook_deliveries AS delivery
      SET next_attempt_at = ${new Date(now.getTime() + CLAIM_MS)}
      FROM placed, webhooks
      WHERE delivery.id = placed.id AND bytes_before < ${ROUND_BYTES}
        AND webhooks.id = webhook_id AND webhooks.status = 'active'
        AND (paused_until IS NULL OR paused_until <= ${now})
      RETURNING delivery.id, webhook_id AS "webhookId", payload, attempts, url, format,
        secret, earlier_secrets AS "earlierSecrets"`;
  }

  private async attempt(delivery: Claimed): Promise<AttemptResult> {
    const outcome = await this.send(delivery);
    // An attempt that shutdown cut short is not the endpoint's failure: its claim runs out.
    if (outcome.responseStatus === null && this.stopping.signal.aborted) return outcome;

    const { responseStatus, error, retryAfter } = outcome;
    const now = this.clock.now();
    const attempts = delivery.attempts + 1;
    const waitMs = error === null || responseStatus === 410 ? undefined : retryWaitMs(attempts);
    const pauseMs = askedWaitMs(retryAfter, now);
    if (pauseMs > 0) await this.pause(delivery, new Date(now.getTime() + pauseMs));

    const failedStatus = waitMs === undefined ? 'failed' : 'pending';
    await this.record(delivery.webhookId, [
      {
        id: delivery.id,
        responseStatus,
        error,
        status: error === null ? 'delivered' : failedStatus,
        attempts,
        lastAttemptAt: now,
        nextAttemptAt:
          waitMs === undefined ? null : new Date(now.getTime() + Math.max(waitMs, pauseMs)),
      },
    ]);
    return outcome;
  }

  /** An endpoint that asks for time is spared its other messages too. */
  private async pause({ webhookId, url }: Claimed, until: Date): Promise<void> {
    await this.database.prisma.$executeRaw`
      UPDATE webhooks SET paused_until = greatest(paused_until, ${until})
      WHERE id = ${webhookId} AND url = ${url}`;
  }

  /** Unless someone has meanwhile pointed it at another URL. */
  private async disable(id: string, url: string): Promise<void> {
    await this.changes.commit(SYSTEM, async (draft) => {
      const where = { id, url, status: 'active' };
      const before = await draft.tx.webhook.findUnique({ where, include: WITH_TENANT });
      if (!before) return;
      const data = { status: 'disabled', version: before.version + 1 };
      const after = await draft.tx.webhook.update({ where, data, include: WITH_TENANT });
      draft.audit(webhookAudit('webhook.disabled', { before, after }));
    });
  }
}
