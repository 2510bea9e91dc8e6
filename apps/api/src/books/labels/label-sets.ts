import type { Labels } from '@weir/contracts';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import { digestOf, findByDigest } from './digests';

export const PLACES_A_DAY = 100_000;
const BYTES_A_PLACE = 512;

/** A set of labels that one of a tenant's keys had in one of its days. */
export interface DaySet {
  tenantId: string;
  tenantNo: number;
  keyId: string;
  /** In Unix seconds. */
  dayStart: number;
  dayFinish: number;
  labels: string;
  /** These two are set by `findSets`; the id only if the set has room in the day. */
  digest?: string;
  setId?: number;
}

/** As JSON that is equal for equal labels, or '' if there are none. */
export function labelsText(labels: Labels | undefined, without: readonly string[] = []): string {
  let members = '';
  for (const name of labels ? Object.keys(labels).sort() : []) {
    if (!without.includes(name)) members += `,"${name}":${JSON.stringify(labels![name])}`;
  }
  return members && `{${members.slice(1)}}`;
}

/** A long set takes several places, so that a day's room bounds its bytes too. */
export function placesOf({ labels }: DaySet): number {
  return Math.ceil(Buffer.byteLength(labels) / BYTES_A_PLACE);
}

/** Gives their ids to the sets that have room in their day or a later one. Answers the others. */
export async function findSets(client: ClientBase, sets: DaySet[]): Promise<DaySet[]> {
  const digests = sets.map((set) => (set.digest = digestOf(`${set.tenantId} ${set.labels}`)));
  const columns = `id, date_part('epoch', used_until)::int8`;
  const found = await findByDigest<[number, number]>(client, 'label_sets', columns, digests);
  return sets.filter((set, at) => {
    const [id, usedUntil = 0] = found[at] ?? [];
    if (usedUntil >= set.dayFinish) set.setId = id;
    return set.setId === undefined;
  });
}

const upsertSets = rowSender<DaySet>(
  ['digest', 'tenantNo', 'dayFinish', 'labels'],
  (sent) => `
    INSERT INTO label_sets AS kept (digest, tenant_no, used_until, labels)
    SELECT digest::uuid, "tenantNo"::int, to_timestamp("dayFinish"::int8), nullif(labels, '')::jsonb
    FROM ${sent}
    ON CONFLICT (digest) DO UPDATE SET used_until = greatest(kept.used_until, excluded.used_until)`,
);

/** Stores sets that `findSets` missed, and gives them their ids. */
export async function storeSets(client: ClientBase, sets: DaySet[]): Promise<void> {
  const byDay = [...sets].sort((one, other) => one.dayFinish - other.dayFinish);
  await upsertSets(client, [...new Map(byDay.map((set) => [set.digest, set])).values()]);
  await findSets(client, sets);
}

const ADMIT = `
  WITH fresh AS (
    SELECT day_start, tenant_id, places, place, coalesce(sets, 0)
      + sum(places) OVER (PARTITION BY day_start, tenant_id ORDER BY place) <= ${PLACES_A_DAY} AS fits
    FROM unnest($1::text[], $2::float8[], $3::int[]) WITH ORDINALITY AS s (tenant_id, day, places, place)
      CROSS JOIN to_timestamp(day) AS day_start
      LEFT JOIN label_set_counts USING (day_start, tenant_id)
  ), new_counts AS (
    INSERT INTO label_set_counts AS kept (day_start, tenant_id, sets)
    SELECT day_start, tenant_id, sum(places) FROM fresh WHERE fits GROUP BY 1, 2 ORDER BY 1, 2
    ON CONFLICT (day_start, tenant_id) DO UPDATE SET sets = kept.sets + excluded.sets
  )
  SELECT json_agg(fits ORDER BY place) AS fits FROM fresh`;

/** Counts sets that `findSets` missed into their days, first come first served. */
export async function admitSets(
  client: ClientBase,
  sets: DaySet[],
): Promise<{ admitted: DaySet[]; late: DaySet[] }> {
  const nameOf = ({ dayStart, digest }: DaySet): string => `${dayStart} ${digest}`;
  const distinct = [...new Map(sets.map((set) => [nameOf(set), set])).values()];
  const { rows } = await client.query<{ fits: boolean[] }>(ADMIT, [
    distinct.map(({ tenantId }) => tenantId),
    distinct.map(({ dayStart }) => dayStart),
    distinct.map(placesOf),
  ]);
  const fitting = new Set(distinct.filter((_, at) => rows[0]!.fits[at]).map(nameOf));
  return {
    admitted: sets.filter((set) => fitting.has(nameOf(set))),
    late: sets.filter((set) => !fitting.has(nameOf(set))),
  };
}
