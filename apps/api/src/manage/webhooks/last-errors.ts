import type { Webhook } from '@weir/contracts';
import type { Transaction } from '../../platform/postgres/database';

/** Adds to each webhook why the newest delivery that was tried did not arrive, if it did not. */
export async function withLastErrors(tx: Transaction, webhooks: Webhook[]): Promise<Webhook[]> {
  const rows = await tx.$queryRaw<{ id: string; error: string | null }[]>`
    SELECT hook AS id, (
      SELECT error FROM webhook_deliveries WHERE webhook_id = hook AND attempts > 0
      ORDER BY id DESC LIMIT 1
    ) FROM unnest(${webhooks.map(({ id }) => id)}::text[]) AS hook`;
  const errors = new Map(rows.map(({ id, error }) => [id, error]));
  return webhooks.map((webhook) => ({
    ...webhook,
    lastError: errors.get(webhook.id) ?? undefined,
  }));
}
