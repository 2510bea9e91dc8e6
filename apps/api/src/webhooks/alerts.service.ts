import { Injectable } from '@nestjs/common';
import { DAY_MS, type WebhookEvent } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import {
  ALERT_BATCH,
  type Audience,
  type BudgetCrossing,
  findBudgetCrossings,
  findExpiringKeys,
} from './alert.queries';
import { enqueue, type Occurrence, type Subscriber, subscribersTo } from './outbox';

const EXPIRY_NOTICE_MS = 7 * DAY_MS;
/** A total is stamped before it commits, and by another process's clock. */
const LATE_TOTALS_MS = 60_000;

interface Alert extends Occurrence {
  id: string;
  /** From then on it cannot be raised again. */
  expiresAt: Date | null;
}

function audienceOf(subscribers: Subscriber[], type: WebhookEvent): Audience {
  const tenants = subscribers.filter(({ events }) => events.includes(type)).map((s) => s.tenantId);
  return {
    type,
    everyTenant: tenants.includes(null),
    tenantIds: tenants.filter((id) => id !== null),
  };
}

function budgetAlert(crossing: BudgetCrossing): Alert {
  const { alertId, type, tenantId, tenantName, keyId, keyName, limit, used, quota } = crossing;
  const resetsAt = crossing.periodEndMs === NEVER_MS ? null : new Date(crossing.periodEndMs);
  const { name: limitName, meter, period, mode } = limit;
  const owner = { owner: keyId ? 'key' : 'tenant', tenantId, tenantName, keyId, keyName };
  return {
    id: alertId,
    type,
    tenantId,
    expiresAt: resetsAt,
    data: { ...owner, limitName, meter, period, mode, quota, used, resetsAt },
  };
}

/** Raises what no change causes. Any number of processes may look; each alert is raised once. */
@Injectable()
export class Alerts {
  private lastLook?: { atMs: number; premises: string };

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Looks only at totals that moved, unless a limit or a subscription may have changed. */
  async checkBudgets(): Promise<void> {
    const { prisma, pools } = this.database;
    const subscribers = await subscribersTo(prisma, ['budget.warning', 'budget.exhausted']);
    if (subscribers.length === 0) {
      this.lastLook = undefined;
      return;
    }
    const now = this.clock.now();
    const { revision } = await prisma.installation.findFirstOrThrow({ select: { revision: true } });
    const premises = JSON.stringify([String(revision), subscribers]);
    const sinceMs = this.lastLook?.premises === premises ? this.lastLook.atMs - LATE_TOTALS_MS : 0;
    const thresholds = [
      { ...audienceOf(subscribers, 'budget.warning'), percent: 80 },
      { ...audienceOf(subscribers, 'budget.exhausted'), percent: 100 },
    ];
    const crossings = await findBudgetCrossings(pools.reports, thresholds, new Date(sinceMs), now);
    await this.raise(crossings.map(budgetAlert));
    if (crossings.length < ALERT_BATCH) this.lastLook = { atMs: now.getTime(), premises };
  }

  async checkExpiries(): Promise<void> {
    const { prisma, pools } = this.database;
    const type = 'key.expiring';
    const subscribers = await subscribersTo(prisma, [type]);
    if (subscribers.length === 0) return;
    const now = this.clock.now();
    const until = new Date(now.getTime() + EXPIRY_NOTICE_MS);
    const keys = await findExpiringKeys(pools.reports, audienceOf(subscribers, type), now, until);
    await this.raise(
      keys.map(({ alertId, ...key }) => ({
        id: alertId,
        type,
        tenantId: key.tenantId,
        expiresAt: key.expiresAt,
        data: key,
      })),
    );
  }

  private async raise(alerts: Alert[]): Promise<void> {
    if (alerts.length === 0) return;
    // In one order everywhere, so that two processes cannot deadlock.
    const data = alerts
      .map(({ id, expiresAt }) => ({ id, expiresAt }))
      .sort((one, other) => (one.id < other.id ? -1 : 1));
    await this.database.prisma.$transaction(async (tx) => {
      const added = await tx.alert.createManyAndReturn({ data, skipDuplicates: true });
      const ours = new Set(added.map(({ id }) => id));
      await enqueue(
        tx,
        alerts.filter(({ id }) => ours.has(id)),
        this.clock.now(),
      );
    });
  }
}
