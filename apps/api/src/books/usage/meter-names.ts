import { MAX_NAMED_METERS, OTHER_METERS } from '@weir/contracts';
import { LRUCache } from 'lru-cache';
import type { ClientBase } from 'pg';

interface Metered {
  tenantId: string;
  meter: string;
}

/** Every tenant has these. The rows of a call's further shadow limits have no meter. */
export const BUILT_IN_METERS = ['permits', '', OTHER_METERS];

const countedByTenant = new LRUCache<string, { revision: string; meters: Set<string> }>({
  max: 1000,
});

/** The meters of every limit that a tenant, its keys or their plans have. */
export async function countedMeters(client: ClientBase, tenantId: string): Promise<Set<string>> {
  const installation = await client.query<{ revision: string }>(
    'SELECT revision FROM installation',
  );
  const { revision } = installation.rows[0]!;
  const known = countedByTenant.get(tenantId);
  if (known?.revision === revision) return known.meters;

  const { rows } = await client.query<{ meter: string }>(
    `WITH owners AS (
       SELECT limits, plan_id FROM tenants WHERE id = $1
       UNION SELECT limits, plan_id FROM keys WHERE tenant_id = $1)
     SELECT DISTINCT jsonb_array_elements(owners.limits || coalesce(plans.limits, '[]')) ->> 'meter' AS meter
     FROM owners LEFT JOIN plans ON plans.id = plan_id`,
    [tenantId],
  );
  const meters = new Set(rows.map(({ meter }) => meter));
  countedByTenant.set(tenantId, { revision, meters });
  return meters;
}

/** By tenant, the meters that have been stored by name. */
export async function namedMeters(
  client: ClientBase,
  tenantIds: string[],
): Promise<Map<string, Set<string>>> {
  const { rows } = await client.query<Metered>(
    'SELECT tenant_id AS "tenantId", meter FROM tenant_meters WHERE tenant_id = ANY ($1)',
    [tenantIds],
  );
  const named = new Map(tenantIds.map((tenantId) => [tenantId, new Set<string>()]));
  for (const { tenantId, meter } of rows) named.get(tenantId)!.add(meter);
  return named;
}

/**
 * Gives each row the meter that it is stored under. A tenant's first meters keep their names for
 * good, and so does any that a limit counts.
 */
export async function nameMeters(client: ClientBase, allRows: Metered[]): Promise<void> {
  const rows = allRows.filter(({ meter }) => !BUILT_IN_METERS.includes(meter));
  if (rows.length === 0) return;
  const named = await namedMeters(client, [...new Set(rows.map(({ tenantId }) => tenantId))]);
  const counted = new Map<string, Set<string>>();
  const added: Metered[] = [];

  for (const row of rows) {
    const { tenantId, meter } = row;
    const names = named.get(tenantId)!;
    if (names.has(meter)) continue;
    const isFull = names.size >= MAX_NAMED_METERS;
    if (isFull && !counted.has(tenantId)) {
      counted.set(tenantId, await countedMeters(client, tenantId));
    }
    if (isFull && !counted.get(tenantId)!.has(meter)) {
      row.meter = OTHER_METERS;
    } else {
      names.add(meter);
      added.push(row);
    }
  }

  if (added.length === 0) return;
  await client.query(
    `INSERT INTO tenant_meters (tenant_id, meter)
     SELECT * FROM unnest($1::text[], $2::text[]) ORDER BY 1, 2 ON CONFLICT DO NOTHING`,
    [added.map(({ tenantId }) => tenantId), added.map(({ meter }) => meter)],
  );
}
