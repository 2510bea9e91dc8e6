import { newId } from '../../platform/ids';
import type { Actor, ChangeDraft } from './change-draft';

const BATCH_SIZE = 500;

/** In SQL, since an apply makes thousands, and Prisma is slow to write that many. */
export async function insertAuditEvents(
  { tx, audits, now }: ChangeDraft,
  actor: Actor,
): Promise<void> {
  for (let start = 0; start < audits.length; start += BATCH_SIZE) {
    const events = audits
      .slice(start, start + BATCH_SIZE)
      .map((entry) => ({ ...entry, id: newId('evt') }));
    await tx.$executeRaw`
      INSERT INTO audit_events (id, action, resource_id, resource_name, tenant_id, before, after,
        actor_type, actor_id, actor_name, created_at)
      SELECT event.*, ${actor.type}, ${actor.id}, ${actor.name}, ${now.toISOString()}::text::timestamptz
      FROM jsonb_to_recordset(${JSON.stringify(events)}::text::jsonb) AS event(id text, action text,
        "resourceId" text, "resourceName" text, "tenantId" text, before jsonb, after jsonb)`;
  }
}
