import type { ClientBase } from 'pg';

/** How a tenant's label usage is stored. */
export interface LabelTenant {
  no: number;
  /** Where each meter is in a row's costs, from 0. */
  places: Map<string, number>;
}

interface Stored {
  tenantId: string;
  no: number;
  meters: string[];
}

const COLUMNS = 'tenant_id AS "tenantId", no, meters';

const ADD_METERS = `
  INSERT INTO label_tenants AS kept (tenant_id, meters)
  SELECT key, ARRAY(SELECT json_array_elements_text(value)) FROM json_each($1) ORDER BY key
  ON CONFLICT (tenant_id) DO UPDATE SET meters = kept.meters
    || ARRAY(SELECT meter FROM unnest(excluded.meters) AS meter WHERE meter <> ALL (kept.meters))
  RETURNING ${COLUMNS}`;

/** The rows' tenants by id, each with a place for every meter of its rows. */
export async function labelTenantsOf(
  client: ClientBase,
  rows: { tenantId: string; meter: string }[],
): Promise<Map<string, LabelTenant>> {
  const tenants = new Map<string, LabelTenant>();
  const read = async (statement: string, value: unknown): Promise<void> => {
    for (const { tenantId, no, meters } of (await client.query<Stored>(statement, [value])).rows) {
      const places = new Map(['permits', ...meters].map((meter, place) => [meter, place]));
      tenants.set(tenantId, { no, places: places.set('', 0) });
    }
  };
  const tenantIds = [...new Set(rows.map(({ tenantId }) => tenantId))];
  await read(`SELECT ${COLUMNS} FROM label_tenants WHERE tenant_id = ANY ($1)`, tenantIds);

  const missing: Record<string, string[]> = {};
  for (const { tenantId, meter } of rows) {
    if (tenants.get(tenantId)?.places.has(meter)) continue;
    const meters = (missing[tenantId] ??= []);
    if (meter !== 'permits' && meter !== '' && !meters.includes(meter)) meters.push(meter);
  }
  if (Object.keys(missing).length > 0) await read(ADD_METERS, JSON.stringify(missing));
  return tenants;
}
