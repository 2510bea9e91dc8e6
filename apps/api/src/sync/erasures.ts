// What is made before an erasure and stored after it: late entries, settlements and alerts.
import type { Labels } from '@weir/contracts';
import { digestOf, type JournalRecord, madeAtMsOf } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';

/** The labels of something that began at a time. */
export interface Labelled {
  tenantId: string;
  beganAtMs: number;
  sets: (Labels | undefined)[];
}

export function erasureDigest(tenantId: string, name: string, value: string): string {
  return digestOf(`${tenantId} ${name}=${value}`);
}

/** Nothing that began after this has an erased label. */
export async function readLastErasureMs(client: ClientBase | Pool): Promise<number> {
  const { rows } = await client.query<{ at: Date | null }>(
    'SELECT max(erased_at) AS at FROM erasures',
  );
  return rows[0]!.at?.getTime() ?? -Infinity;
}

/** Whatever is done to a reservation began when that was made. */
export function beganAtMsOf({ operation: { action }, outcome }: JournalRecord): number {
  return 'hold' in action ? Math.min(madeAtMsOf(action.hold) ?? 0, outcome.atMs) : outcome.atMs;
}

export function labelledOf(record: JournalRecord): Labelled {
  const { action, tenant, labels, unpriced } = record.operation;
  const sets = [labels, unpriced?.labels];
  if (action.verb === 'settle') sets.push(action.labels);
  if (action.verb === 'extend') sets.push(action.unpricedSoFar?.labels);
  return { tenantId: tenant.id, beganAtMs: beganAtMsOf(record), sets };
}

/** Replaces, in place, each value that was erased since its item began. False if there was none. */
export async function applyErasures(
  client: ClientBase | Pool,
  items: Labelled[],
): Promise<boolean> {
  const values = items.flatMap(({ tenantId, beganAtMs, sets }) =>
    sets.flatMap((labels = {}) =>
      Object.entries(labels).map(([name, value]) => {
        return { labels, name, beganAtMs, digest: erasureDigest(tenantId, name, value) };
      }),
    ),
  );
  if (values.length === 0) return false;
  const { rows } = await client.query<{ digest: string; token: string; at: Date }>(
    'SELECT digest, token, erased_at AS at FROM erasures WHERE digest = ANY ($1)',
    [[...new Set(values.map(({ digest }) => digest))]],
  );
  const erasures = new Map(rows.map((row) => [row.digest, row]));
  let hasErased = false;
  for (const { labels, name, beganAtMs, digest } of values) {
    const erasure = erasures.get(digest);
    if (!erasure || +erasure.at < beganAtMs) continue;
    labels[name] = erasure.token;
    hasErased = true;
  }
  return hasErased;
}
