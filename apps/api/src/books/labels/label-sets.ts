import type { Labels } from '@weir/contracts';
import { hash } from 'node:crypto';
import type { ClientBase } from 'pg';

export const MAX_SETS_A_DAY = 100_000;
const MAX_REMEMBERED = 300_000;

/** A set of labels in one of a tenant's days. */
export interface DaySet {
  tenantId: string;
  /** In Unix seconds. */
  dayStart: number;
  labels: string;
}

/** The hashes of sets that Postgres was seen to have. */
const remembered = new Set<number>();

/** As JSON that is equal for equal labels, or '' if there are none. */
export function labelsText(labels: Labels | undefined, without: readonly string[] = []): string {
  let members = '';
  for (const name of labels ? Object.keys(labels).sort() : []) {
    if (!without.includes(name)) members += `,"${name}":${JSON.stringify(labels![name])}`;
  }
  return members && `{${members.slice(1)}}`;
}

/** Two sets with one hash only share a place in their day's count. */
export function hashOf({ tenantId, dayStart, labels }: DaySet): number {
  return parseInt(hash('sha256', `${tenantId} ${dayStart} ${labels}`).slice(0, 13), 16);
}

const ADMIT = `
  WITH fresh AS (
    SELECT day_start, tenant_id, hash, coalesce(sets, 0)
      + row_number() OVER (PARTITION BY day_start, tenant_id ORDER BY place) <= $4 AS fits
    FROM unnest($1::text[], $2::float8[], $3::int8[]) WITH ORDINALITY AS s (tenant_id, day, hash, place)
      CROSS JOIN to_timestamp(day) AS day_start
      LEFT JOIN label_set_counts USING (day_start, tenant_id)
    -- The OFFSET keeps this a look-up for each set, and never a scan of them all.
    WHERE NOT EXISTS (
      SELECT FROM label_sets l WHERE l.day_start = to_timestamp(day) AND l.hash = s.hash OFFSET 0)
  ), new_sets AS (
    INSERT INTO label_sets (day_start, hash) SELECT day_start, hash FROM fresh WHERE fits
    ON CONFLICT DO NOTHING
  ), new_counts AS (
    INSERT INTO label_set_counts AS kept (day_start, tenant_id, sets)
    SELECT day_start, tenant_id, count(*) FROM fresh WHERE fits GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (day_start, tenant_id) DO UPDATE SET sets = kept.sets + excluded.sets
  )
  SELECT coalesce(json_agg(hash) FILTER (WHERE fits), '[]') AS admitted,
    coalesce(json_agg(hash) FILTER (WHERE NOT fits), '[]') AS overflowing
  FROM fresh`;

/** Counts new sets into their days, first come first served. Answers those that found no room. */
export async function admitSets<Row extends DaySet>(
  client: ClientBase,
  rows: Row[],
): Promise<Row[]> {
  const hashes = rows.map(hashOf);
  const unknown = new Map<number, DaySet>();
  hashes.forEach((own, at) => {
    if (!remembered.has(own)) unknown.set(own, rows[at]!);
  });
  if (unknown.size === 0) return [];

  const sets = [...unknown.values()];
  const answer = await client.query<{ admitted: number[]; overflowing: number[] }>(ADMIT, [
    sets.map(({ tenantId }) => tenantId),
    sets.map(({ dayStart }) => dayStart),
    [...unknown.keys()],
    MAX_SETS_A_DAY,
  ]);
  const { admitted, overflowing } = answer.rows[0]!;
  // What this transaction admits is not remembered, since it may yet roll back.
  for (const fresh of [...admitted, ...overflowing]) unknown.delete(fresh);
  if (remembered.size + unknown.size > MAX_REMEMBERED) remembered.clear();
  for (const known of unknown.keys()) remembered.add(known);

  const withoutRoom = new Set(overflowing);
  return rows.filter((_, at) => withoutRoom.has(hashes[at]!));
}
