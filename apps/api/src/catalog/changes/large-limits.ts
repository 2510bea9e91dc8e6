import { invalidField } from '../../platform/http/problem';
import type { ChangeDraft } from './change-draft';

const LARGE_KIB = 16;
const MAX_LARGE_MIB = 8;

const bytesOf = (shown: object | undefined): number =>
  Buffer.byteLength(JSON.stringify((shown as { limits?: unknown } | undefined)?.limits ?? []));

/**
 * One batch can make a process look up a thousand keys with their plans, so a tenant may have only
 * so many large lists of limits. One that is past that can still make any edit that adds nothing.
 */
export async function refuseTooManyLargeLimits({ tx, limitsEdits }: ChangeDraft): Promise<void> {
  const growing = limitsEdits.flatMap(({ tenantId, before, after, keepsLimits }) => {
    if (keepsLimits) return [];
    const bytes = bytesOf(after);
    return tenantId !== null && bytes > LARGE_KIB * 1024 && bytes > bytesOf(before) ? tenantId : [];
  });
  if (growing.length === 0) return;
  const over = await tx.$queryRaw<unknown[]>`
    SELECT tenant_id FROM (
      SELECT tenant_id, limits FROM keys WHERE deleted_at IS NULL
      UNION ALL SELECT tenant_id, limits FROM plans WHERE deleted_at IS NULL) AS owned
    WHERE tenant_id = ANY (${growing}::text[]) AND octet_length(limits::text) > ${LARGE_KIB * 1024}
    GROUP BY tenant_id HAVING sum(octet_length(limits::text)) > ${MAX_LARGE_MIB * 1024 * 1024}`;
  if (over.length === 0) return;
  throw invalidField(
    'limits',
    `A tenant's keys and plans with over ${LARGE_KIB} KiB of limits must not have more than ${MAX_LARGE_MIB} MiB together. Let keys share a plan`,
  );
}
