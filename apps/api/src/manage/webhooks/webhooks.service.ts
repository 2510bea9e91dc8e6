import { Injectable } from '@nestjs/common';
import type { BodyOf, Delivery, Page, QueryOf, ResponseOf, Routes, Webhook } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { madeBy, withRemovedMakers } from '../../access/makers';
import { owningTenant, WITH_TENANT } from '../../access/ownership';
import { newDelivery } from '../../books/alerts/outbox';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { ONLY_ID, pageThatFits } from '../../platform/http/page-bytes';
import { containing, exactFirst, newestFirst, toPage } from '../../platform/http/paging';
import { invalidField, notFound } from '../../platform/http/problem';
import { Database, type Transaction } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { withLastErrors } from './last-errors';
import { Sender } from './sender.service';
import {
  createWebhook,
  deleteWebhook,
  editWebhook,
  newSigningSecret,
  rotateWebhook,
} from './webhook-changes';
import {
  showDelivery,
  showWebhook,
  showWithoutPath,
  webhookAudit,
  type WebhookRow,
} from './webhook.view';

type Issued = ResponseOf<Routes['createWebhook']>;

const readsUrls = ({ role }: Caller): boolean => role === 'admin';

@Injectable()
export class Webhooks {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly sender: Sender,
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listWebhooks']>): Promise<Page<Webhook>> {
    const { prisma } = this.database;
    const { items, nextCursor } = await pageThatFits(
      prisma,
      'webhooks',
      query,
      (query) =>
        exactFirst(
          query,
          // A search of URLs would spell one out to a viewer, a character at a time.
          ['description', 'id', 'externalId', ...(readsUrls(caller) ? ['url'] : [])],
          { tenantId: tenantScope(caller, query.tenantId), ...madeBy(query.createdBy) },
          (page) => prisma.webhook.findMany({ ...page, ...ONLY_ID }),
        ),
      (rows) => prisma.webhook.findMany({ ...rows, include: WITH_TENANT }),
    );
    return { items: await this.show(caller, items), nextCursor };
  }

  async get(caller: Caller, id: string): Promise<Webhook> {
    return (await this.show(caller, [await this.find(this.database.prisma, caller, id)]))[0]!;
  }

  create(caller: Caller, input: BodyOf<Routes['createWebhook']>): Promise<Committed<Issued>> {
    return this.changes.commit(caller, async (draft) => {
      const tenantId = await owningTenant(draft.tx, caller, input.tenantId);
      const row = await createWebhook(draft, caller, {
        ...input,
        tenantId,
        secret: newSigningSecret(),
      });
      return { ...showWebhook(row), secret: row.secret };
    });
  }

  update(
    caller: Caller,
    id: string,
    edit: BodyOf<Routes['updateWebhook']>,
  ): Promise<Committed<Webhook>> {
    return this.changes.commit(caller, (draft) => this.updateIn(draft, caller, id, edit));
  }

  async updateIn(
    draft: ChangeDraft,
    caller: Caller,
    id: string,
    edit: BodyOf<Routes['updateWebhook']>,
  ): Promise<Webhook> {
    return showWebhook(
      await editWebhook(draft, caller, await this.find(draft.tx, caller, id), edit),
    );
  }

  rotate(caller: Caller, id: string, graceMs: number): Promise<Committed<Issued>> {
    return this.changes.commit(caller, async (draft) => {
      const row = await rotateWebhook(draft, await this.find(draft.tx, caller, id), graceMs);
      return { ...showWebhook(row), secret: row.secret };
    });
  }

  /** Its deliveries can be very many, so they go before other changes have to wait. */
  delete(caller: Caller, id: string): Promise<Committed<void>> {
    const where = { webhookId: id, webhook: { tenantId: tenantScope(caller) } };
    return this.changes.commitAfter(
      caller,
      (tx) => tx.webhookDelivery.deleteMany({ where }),
      async (draft) => deleteWebhook(draft, await this.find(draft.tx, caller, id)),
    );
  }

  /** One attempt, now, even to a disabled webhook. It is logged, and never retried. */
  async test(caller: Caller, id: string): Promise<Delivery> {
    const { prisma } = this.database;
    const webhook = await this.find(prisma, caller, id);
    const now = this.clock.now();
    const delivery = newDelivery(id, { type: 'webhook.test', data: { id } }, now);
    const { responseStatus, error } = await this.sender.send({ ...webhook, ...delivery });
    const status = error === null ? 'delivered' : 'failed';
    await this.find(prisma, caller, id);
    const row = await prisma.webhookDelivery.create({
      data: { ...delivery, responseStatus, error, status, attempts: 1, lastAttemptAt: now },
    });
    return showDelivery(row);
  }

  /** Each starts its attempts afresh, under the id that it had, so that a receiver can tell a repeat. */
  resend(caller: Caller, id: string, deliveryId?: string): Promise<Committed<{ count: number }>> {
    return this.changes.commit(caller, async (draft) => {
      const webhook = await this.find(draft.tx, caller, id);
      if (webhook.status !== 'active') throw invalidField('', 'Enable the webhook first');
      const { count } = await draft.tx.webhookDelivery.updateMany({
        where: {
          webhookId: id,
          status: 'failed',
          ...(deliveryId ? { id: deliveryId } : { event: { not: 'webhook.test' } }),
        },
        data: { status: 'pending', attempts: 0, nextAttemptAt: draft.now },
      });
      if (deliveryId && count === 0) throw notFound('failed delivery');
      const entry = webhookAudit('webhook.resent', { after: webhook });
      if (count > 0) draft.audit({ ...entry, after: { deliveryId, count } });
      return { count };
    });
  }

  async deliveries(
    caller: Caller,
    id: string,
    query: QueryOf<Routes['listDeliveries']>,
  ): Promise<Page<Delivery>> {
    const { prisma } = this.database;
    await this.find(prisma, caller, id);
    const where = {
      webhookId: id,
      status: query.status,
      OR: containing(query.q, 'event', 'status', 'id'),
    };
    const { items, nextCursor } = await pageThatFits(
      prisma,
      'webhook_deliveries',
      query,
      async (query) => {
        const ids = await prisma.webhookDelivery.findMany({
          ...newestFirst(query, where),
          ...ONLY_ID,
        });
        return toPage(ids, query, (row) => row);
      },
      (rows) => prisma.webhookDelivery.findMany(rows),
    );
    return { items: items.map(showDelivery), nextCursor };
  }

  private async show(caller: Caller, rows: WebhookRow[]): Promise<Webhook[]> {
    const { prisma } = this.database;
    const webhooks = rows.map(readsUrls(caller) ? showWebhook : showWithoutPath);
    return withRemovedMakers(prisma, await withLastErrors(prisma, webhooks));
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<WebhookRow> {
    const row = await tx.webhook.findFirst({
      where: { id, tenantId: tenantScope(caller) },
      include: WITH_TENANT,
    });
    if (!row) throw notFound('webhook');
    return row;
  }
}
