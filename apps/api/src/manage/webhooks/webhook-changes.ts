import type { BodyOf, Routes } from '@weir/contracts';
import { randomBytes } from 'node:crypto';
import { makerColumns, makerIdsOf } from '../../access/makers';
import { WITH_TENANT } from '../../access/ownership';
import type { Actor, ChangeDraft } from '../../catalog/changes/change-draft';
import { changesNothing, nullableJson, requireVersion } from '../../catalog/changes/edit';
import { alreadyTaken, invalidField } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import type { Transaction } from '../../platform/postgres/database';
import type { Prisma } from '../../platform/prisma/client';
import { retireSecret } from './signing-secrets';
import { webhookAudit, type WebhookRow } from './webhook.view';

const MAX_PER_OWNER = 20;
const EVENTS_WITHOUT_LABELS = [
  'period.closed',
  'keys.imported',
  'grant.expired',
  'tenant.plan_changed',
];

type Edit = BodyOf<Routes['updateWebhook']> & { secret?: string };
type NewWebhook = Edit &
  Pick<WebhookRow, 'url' | 'tenantId' | 'secret'> &
  Required<Pick<Edit, 'events'>> & { createdByFile?: string };

export const newSigningSecret = (): string => `whsec_${randomBytes(32).toString('base64')}`;

/** Checks a webhook as it was written, and so throws away the change if it cannot stand. */
async function check(tx: Transaction, row: WebhookRow): Promise<void> {
  const { tenantId, externalId, when, events } = row;
  const unheard = when && events.find((event) => EVENTS_WITHOUT_LABELS.includes(event));
  if (unheard) {
    throw invalidField(
      'when',
      `${unheard} has no labels, and would never be sent. Give it another webhook`,
    );
  }
  if (externalId !== null && (await tx.webhook.count({ where: { tenantId, externalId } })) > 1) {
    throw alreadyTaken('externalId', 'Another webhook has this external id');
  }
}

export async function createWebhook(
  draft: ChangeDraft,
  actor: Actor,
  { description = '', status = 'active', when, ...input }: NewWebhook,
): Promise<WebhookRow> {
  const { tx } = draft;
  if ((await tx.webhook.count({ where: { tenantId: input.tenantId } })) >= MAX_PER_OWNER) {
    const owner = input.tenantId === null ? 'The platform' : 'A tenant';
    throw invalidField('', `${owner} can have at most ${MAX_PER_OWNER} webhooks`);
  }
  const after = await tx.webhook.create({
    data: {
      ...input,
      id: newId('hook'),
      description,
      status,
      when: nullableJson(when),
      ...(await makerColumns(tx, actor)),
      createdAt: draft.now,
    },
    include: WITH_TENANT,
  });
  await check(tx, after);
  draft.audit(webhookAudit('webhook.created', { after }));
  return after;
}

/** Answers `before` itself if the edit changes nothing. */
export async function editWebhook(
  draft: ChangeDraft,
  actor: Actor,
  before: WebhookRow,
  edit: Edit,
): Promise<WebhookRow> {
  const { tx } = draft;
  requireVersion(before, edit);
  if (changesNothing(before, edit)) return before;
  const data: Prisma.WebhookUpdateInput = {
    ...edit,
    version: before.version + 1,
    when: nullableJson(edit.when),
  };
  if (edit.url !== undefined && edit.url !== before.url) {
    // Whoever points it elsewhere gets its events, as if they had made it.
    data.makerIds = [...new Set([...before.makerIds, ...(await makerIdsOf(tx, actor))])];
    data.pausedUntil = null;
  }
  const after = await tx.webhook.update({ where: { id: before.id }, data, include: WITH_TENANT });
  await check(tx, after);
  draft.audit(webhookAudit('webhook.updated', { before, after }));
  return after;
}

export async function rotateWebhook(
  draft: ChangeDraft,
  before: WebhookRow,
  graceMs: number,
): Promise<WebhookRow> {
  const after = await draft.tx.webhook.update({
    where: { id: before.id },
    data: {
      secret: newSigningSecret(),
      earlierSecrets: retireSecret(before, graceMs, draft.now),
      version: before.version + 1,
    },
    include: WITH_TENANT,
  });
  draft.audit(webhookAudit('webhook.rotated', { before, after }));
  return after;
}

export async function deleteWebhook(draft: ChangeDraft, before: WebhookRow): Promise<void> {
  await draft.tx.webhook.delete({ where: { id: before.id } });
  draft.audit(webhookAudit('webhook.deleted', { before }));
}
