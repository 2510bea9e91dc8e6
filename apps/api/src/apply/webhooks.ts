import { type ConfigChange, type Entry, entryOfWebhook, type WebhookEntry } from '@weir/contracts';
import type { Actor, ChangeDraft } from '../catalog/changes/change-draft';
import {
  createWebhook,
  deleteWebhook,
  editWebhook,
  newSigningSecret,
} from '../manage/webhooks/webhook-changes';
import { showWithoutPath, type WebhookRow } from '../manage/webhooks/webhook.view';
import { invalidField, invalidFields, ProblemError } from '../platform/http/problem';
import type { Config } from './config';
import { findPrunable, markManaged } from './file-marks';
import { actionOf, takeover } from './outcomes';
import type { Ids } from './references';

const WEBHOOK_RESET = { description: '', format: null, when: null };

interface Outcome {
  tenant: string | null | undefined;
  before?: WebhookRow;
  after?: WebhookRow;
}

function changeOf({ tenant, before, after }: Outcome, fileName?: string): ConfigChange {
  const entryOf = (row: WebhookRow): Entry => {
    const shown = showWithoutPath(row);
    return { ...entryOfWebhook(shown, () => tenant), url: shown.url };
  };
  const urlChanged = before && before.url !== after?.url;
  // Slack verifies nothing, so nobody has to keep that secret.
  const isIssued = after?.format === null && after.secret !== before?.secret;
  return {
    action: actionOf(before, after),
    type: 'webhook',
    externalId: (after ?? before)!.externalId!,
    tenant: tenant ?? undefined,
    secret: isIssued ? after.secret : undefined,
    before: before ? entryOf(before) : null,
    after: after ? { ...entryOf(after), ...(urlChanged && { urlChanged }) } : null,
    warnings: takeover(before, fileName),
  };
}

async function save(
  draft: ChangeDraft,
  actor: Actor,
  { tenant, ...given }: WebhookEntry,
  stored: { before?: WebhookRow; tenantId: string | null; createdByFile?: string },
): Promise<WebhookRow> {
  const { before, ...owners } = stored;
  const fields = { ...WEBHOOK_RESET, ...given };
  const secret = newSigningSecret();
  if (before) {
    const leavesSlack = before.format !== null && fields.format === null;
    return editWebhook(draft, actor, before, { ...fields, ...(leavesSlack && { secret }) });
  }
  if (fields.url === undefined) throw invalidField('url', 'Required for a new webhook');
  return createWebhook(draft, actor, { ...fields, ...owners, url: fields.url, secret });
}

function placed(error: unknown, place: string): unknown {
  if (!(error instanceof ProblemError && error.errors)) return error;
  return invalidFields(
    error.errors.map(({ path, message }) => ({ path: path ? `${place}.${path}` : place, message })),
  );
}

/** What is pruned goes first, as it may be all that keeps an owner at its most webhooks. */
export async function writeWebhooks(
  draft: ChangeDraft,
  actor: Actor,
  config: Config,
  ids: Ids,
  prune: boolean,
): Promise<ConfigChange[]> {
  const { tx } = draft;
  const include = { tenant: { select: { name: true, externalId: true } } };
  const rows = await tx.webhook.findMany({
    where: { externalId: { in: config.webhooks.map(({ externalId }) => externalId) } },
    include,
  });
  const stored = new Map(rows.map((row) => [`${row.tenantId} ${row.externalId}`, row]));
  const listed = config.webhooks.map((entry) => {
    const tenantId = entry.tenant == null ? null : ids.tenants.get(entry.tenant)!;
    return { entry, tenantId, before: stored.get(`${tenantId} ${entry.externalId}`) };
  });

  const pruned: Outcome[] = [];
  const keptIds = listed.flatMap(({ before }) => before?.id ?? []);
  for (const id of prune ? await findPrunable(tx, config, 'webhooks', keptIds) : []) {
    const before = await tx.webhook.findUniqueOrThrow({ where: { id }, include });
    await deleteWebhook(draft, before);
    pruned.push({ tenant: before.tenant?.externalId ?? before.tenantId, before });
  }

  const saved: Outcome[] = [];
  for (const [index, { entry, tenantId, before }] of listed.entries()) {
    const after = await save(draft, actor, entry, {
      before,
      tenantId,
      createdByFile: config.name,
    }).catch((error: unknown) => {
      throw placed(error, `webhooks.${index}`);
    });
    saved.push({ tenant: entry.tenant, before, after });
  }
  await markManaged(
    tx,
    config,
    'webhooks',
    saved.map(({ after }) => after!.id),
  );
  return [...saved, ...pruned]
    .filter(({ before, after }) => before !== after)
    .map((outcome) => changeOf(outcome, config.name));
}
