import { LabelCompaction } from '../../src/books/labels/label-compaction.service';
import { RefusalRetention } from '../../src/books/refusals/refusal-retention.job';
import { Compaction } from '../../src/books/usage/storage/compaction.service';
import { Retention } from '../../src/books/usage/storage/retention.service';
import { Database } from '../../src/platform/postgres/database';
import type { Weir } from '../harness';

export interface Delta {
  atMs: number;
  tenantId: string;
  keyId?: string;
  code?: string;
  meter?: string;
  calls?: number;
  cost?: number;
}

export const query = (weir: Weir, text: string, values: unknown[] = []) =>
  weir.app.get(Database).pools.reports.query(text, values);

export async function compact(weir: Weir) {
  await weir.app.get(Compaction).run();
  await weir.app.get(LabelCompaction).run();
  await weir.app.get(Retention).run();
  await weir.app.get(LabelCompaction).expire();
  await weir.app.get(RefusalRetention).run();
}

/** Usage as the usage writer leaves it, for more history than real calls could make quickly. */
export function insertDeltas(weir: Weir, deltas: Delta[]) {
  return query(
    weir,
    `INSERT INTO usage_deltas (second, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id,
       plan_version, degraded, meter, calls, cost, demand)
     SELECT to_timestamp("atMs" / 1000), "tenantId", "keyId", '', code, '', '', 0, false,
       meter, calls, cost, cost
     FROM json_to_recordset($1)
       AS d ("atMs" int8, "tenantId" text, "keyId" text, code text, meter text, calls int, cost numeric)`,
    [
      JSON.stringify(
        deltas.map((d) => ({ keyId: '', code: 'ok', meter: 'permits', calls: 1, cost: 1, ...d })),
      ),
    ],
  );
}

export async function report(weir: Weir, parameters: object = {}, path = '/v1/usage') {
  const response = await weir.api.get(path).query(parameters);
  if (response.status !== 200) throw new Error(`${response.status} ${response.text}`);
  return response.body;
}

/** Numbers in [0, 1), the same for the same seed. */
export function seeded(seed: number) {
  return () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
}
