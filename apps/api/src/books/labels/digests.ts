import { hash } from 'node:crypto';
import type { ClientBase } from 'pg';

/** 128 bits, which Postgres stores as a uuid. */
export function digestOf(text: string): string {
  return hash('sha256', text).slice(0, 32);
}

/** For each digest, some columns of the row that has it, or null. */
export async function findByDigest<Found extends number[]>(
  client: ClientBase,
  table: 'label_sets' | 'label_outcomes',
  columns: string,
  digests: string[],
): Promise<(Found | null)[]> {
  if (digests.length === 0) return [];
  // As a subquery this is a look-up for each, and never a scan of them all.
  const { rows } = await client.query<{ found: (Found | null)[] }>(
    `SELECT json_agg((SELECT ARRAY[${columns}] FROM ${table} WHERE digest = wanted) ORDER BY place) AS found
     FROM unnest($1::uuid[]) WITH ORDINALITY AS sent (wanted, place)`,
    [`{${digests.join()}}`],
  );
  return rows[0]!.found;
}
