// A deleted tenant's reservations can still be settled, and its usage can arrive late.
import type { Transaction } from '../../platform/postgres/database';
import { sql } from '../../platform/postgres/sql';
import type { BilledTenant } from './tenant-months';

/** Of a row of `tenants`: it has costs that no final statement has. */
export const HAS_UNBILLED = sql`EXISTS (
  SELECT FROM month_sums WHERE month_sums.tenant_id = tenants.id AND amount <> 0)`;

/** For each of the tenants that is deleted, a time in the last month that has a statement. */
export async function readLastBilled(
  tx: Transaction,
  tenants: BilledTenant[],
): Promise<Map<string, number>> {
  const ids = tenants.filter(({ deletedAt }) => deletedAt).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const rows = await tx.$queryRaw<{ id: string; at: Date }[]>(sql`
    SELECT id, greatest(
      deleted_at,
      (SELECT max(start) FROM statements WHERE tenant_id = tenants.id),
      (SELECT max(month_start) FROM month_sums WHERE tenant_id = tenants.id AND amount <> 0),
      (SELECT start FROM open_months
        WHERE tenant_id = tenants.id AND (finish IS NOT NULL OR ${HAS_UNBILLED}))) AS at
    FROM tenants WHERE id = ANY (${ids}::text[])`);
  return new Map(rows.map(({ id, at }) => [id, at.getTime()]));
}
