import { Injectable } from '@nestjs/common';
import type { BodyOf, Delivery, Page, QueryOf, ResponseOf, Routes, Webhook } from '@weir/contracts';
import { randomBytes } from 'node:crypto';
import { type Caller, tenantScope } from '../../access/caller';
import { madeBy, makerColumns, makerIdsOf, withRemovedMakers } from '../../access/makers';
import { owningTenant, WITH_TENANT } from '../../access/ownership';
import { newDelivery } from '../../books/alerts/outbox';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing } from '../../catalog/changes/edit';
import { containing, newestFirst, toPage } from '../../platform/http/paging';
import { invalidField, notFound } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { Prisma } from '../../platform/prisma/client';
import { Clock } from '../../platform/time/clock';
import { withLastErrors } from './last-errors';
import { Sender } from './sender.service';
import {
  showDelivery,
  showWebhook,
  showWithoutPath,
  webhookAudit,
  type WebhookRow,
} from './webhook.view';

const MAX_PER_OWNER = 20;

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
    const rows = await prisma.webhook.findMany({
      ...newestFirst(query, {
        tenantId: tenantScope(caller, query.tenantId),
        ...madeBy(query.createdBy),
        // A search of URLs would spell one out to a viewer, a character at a time.
        OR: containing(query.q, 'description', 'id', ...(readsUrls(caller) ? ['url'] : [])),
      }),
      include: WITH_TENANT,
    });
    const { items, nextCursor } = toPage(rows, query, (row) => row);
    return { items: await this.show(caller, items), nextCursor };
  }

  async get(caller: Caller, id: string): Promise<Webhook> {
    return (await this.show(caller, [await this.find(this.database.prisma, caller, id)]))[0]!;
  }

  create(
    caller: Caller,
    input: BodyOf<Routes['createWebhook']>,
  ): Promise<Committed<ResponseOf<Routes['createWebhook']>>> {
    return this.changes.commit(caller, async (draft) => {
      const tenantId = await owningTenant(draft.tx, caller, input.tenantId);
      if ((await draft.tx.webhook.count({ where: { tenantId } })) >= MAX_PER_OWNER) {
        const owner = tenantId === null ? 'The platform' : 'A tenant';
        throw invalidField('', `${owner} can have at most ${MAX_PER_OWNER} webhooks`);
      }
      const after = await draft.tx.webhook.create({
        data: {
          ...input,
          id: newId('hook'),
          description: input.description ?? '',
          status: 'active',
          secret: `whsec_${randomBytes(32).toString('base64')}`,
          tenantId,
          ...(await makerColumns(draft.tx, caller)),
          createdAt: draft.now,
        },
        include: WITH_TENANT,
      });
      draft.audit(webhookAudit('webhook.created', { after }));
      return { ...showWebhook(after), secret: after.secret };
    });
  }

  update(
    caller: Caller,
    id: string,
    edit: BodyOf<Routes['updateWebhook']>,
  ): Promise<Committed<Webhook>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      if (changesNothing(before, edit)) return showWebhook(before);
      const data: Prisma.WebhookUpdateInput = { ...edit };
      if (edit.url !== undefined && edit.url !== before.url) {
        // Whoever points it elsewhere gets its events, as if they had made it.
        data.makerIds = [...new Set([...before.makerIds, ...(await makerIdsOf(draft.tx, caller))])];
        data.pausedUntil = null;
      }
      const after = await draft.tx.webhook.update({ where: { id }, data, include: WITH_TENANT });
      draft.audit(webhookAudit('webhook.updated', { before, after }));
      return showWebhook(after);
    });
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      await draft.tx.webhook.delete({ where: { id } });
      draft.audit(webhookAudit('webhook.deleted', { before }));
    });
  }

  /** One attempt, now, even to a disabled webhook. It is logged, and never retried. */
  async test(caller: Caller, id: string): Promise<Delivery> {
    const { prisma } = this.database;
    const { url, secret } = await this.find(prisma, caller, id);
    const now = this.clock.now();
    const delivery = newDelivery(id, { type: 'webhook.test', data: { id } }, now);
    const { responseStatus, error } = await this.sender.send({ ...delivery, url, secret });
    const status = error === null ? 'delivered' : 'failed';
    await this.find(prisma, caller, id);
    const row = await prisma.webhookDelivery.create({
      data: { ...delivery, responseStatus, error, status, attempts: 1, lastAttemptAt: now },
    });
    return showDelivery(row);
  }

  async deliveries(
    caller: Caller,
    id: string,
    query: QueryOf<Routes['listDeliveries']>,
  ): Promise<Page<Delivery>> {
    const { prisma } = this.database;
    await this.find(prisma, caller, id);
    const rows = await prisma.webhookDelivery.findMany(
      newestFirst(query, {
        webhookId: id,
        status: query.status,
        OR: containing(query.q, 'event', 'status', 'id'),
      }),
    );
    return toPage(rows, query, showDelivery);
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
