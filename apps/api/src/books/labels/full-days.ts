// A tenant's day that is full has as much room again, which is shared so that a flood costs only its
// source. A set is a path in a tree: its key, then its labels, those whose values repeat most first.
// A flood is then one node with very many branches, and a node stops branching once it has as many
// as there is room left. A set that cannot branch keeps the labels that lead up to that node.
import type { Labels } from '@weir/contracts';
import type { ClientBase } from 'pg';
import { digestOf } from './digests';
import { type DaySet, labelsText, PLACES_A_DAY, placesOf } from './label-sets';

/** No label has this name. It marks a set of which further labels were dropped. */
export const CUT_MARK = '*';
const MAX_RANKED_NAMES = 256;

const THE_DAY = 'tenant_id = $1 AND day_start = to_timestamp($2)';

const RANK_NAMES = `
  UPDATE label_set_counts SET names = (
    SELECT coalesce(jsonb_agg(key), '[]') FROM (
      SELECT key FROM label_sets, jsonb_each_text(labels)
      WHERE tenant_no = $3 AND used_until > to_timestamp($2)
      GROUP BY key ORDER BY count(*)::float8 / count(DISTINCT value COLLATE "C") DESC, key
      LIMIT ${MAX_RANKED_NAMES}
    ) ranked)
  WHERE ${THE_DAY} AND names IS NULL`;

const READ_DAY = `SELECT sets, names FROM label_set_counts WHERE ${THE_DAY}`;

const READ_NODES = `
  SELECT hash::float8, branches FROM label_nodes
  WHERE day_start = to_timestamp($1) AND hash = ANY ($2::int8[])`;

const GROW_TREE = `
  WITH counted AS (UPDATE label_set_counts SET sets = sets + $3 WHERE ${THE_DAY})
  INSERT INTO label_nodes (day_start, hash, branches)
  SELECT to_timestamp($2), * FROM unnest($4::int8[], $5::int[])
  ON CONFLICT (day_start, hash) DO UPDATE SET branches = excluded.branches`;

interface Path {
  steps: [name: string, value: string][];
  /** The key's, and then one for each step. */
  nodes: number[];
}

function pathOf(row: DaySet, ranks: Map<string, number>): Path {
  const rankOf = (name: string): number => ranks.get(name) ?? ranks.size;
  const steps = Object.entries(JSON.parse(row.labels) as Labels);
  steps.sort(([one], [other]) => rankOf(one) - rankOf(other));
  // Two nodes with one hash only share their count.
  const hashOf = (text: string): number => parseInt(digestOf(text).slice(0, 13), 16);
  const nodes = [hashOf(`${row.tenantId} ${row.dayStart} ${row.keyId}`)];
  for (const step of steps) nodes.push(hashOf(`${nodes.at(-1)} ${step}`));
  return { steps, nodes };
}

async function fitIntoDay(client: ClientBase, rows: DaySet[]): Promise<void> {
  const day = [rows[0]!.tenantId, rows[0]!.dayStart];
  await client.query(RANK_NAMES, [...day, rows[0]!.tenantNo]);
  const { sets, names } = (await client.query<{ sets: number; names: string[] }>(READ_DAY, day))
    .rows[0]!;
  const ranks = new Map(names.map((name, rank) => [name, rank]));
  const paths = rows.map((row) => pathOf(row, ranks));
  const known = await client.query<[node: number, branches: number]>({
    text: READ_NODES,
    values: [rows[0]!.dayStart, [...new Set(paths.flatMap(({ nodes }) => nodes))]],
    rowMode: 'array',
  });

  const branches = new Map(known.rows);
  const grown = new Set<number>();
  let added = 0;
  paths.forEach(({ steps, nodes }, at) => {
    const fork = steps.findIndex((_, step) => !branches.has(nodes[step + 1]!));
    if (fork < 0) return;
    if ((branches.get(nodes[fork]!) ?? 0) >= 2 * PLACES_A_DAY - sets - added) {
      const kept = Object.fromEntries([...steps.slice(0, fork), [CUT_MARK, '']]) as Labels;
      rows[at]!.labels = fork === 0 ? '' : labelsText(kept);
      return;
    }
    const places = placesOf(rows[at]!);
    added += places;
    for (const node of nodes.slice(fork)) {
      branches.set(node, (branches.get(node) ?? 0) + (node === nodes.at(-1) ? 0 : places));
      grown.add(node);
    }
  });
  if (added === 0) return;
  const counts = [...grown].map((node) => branches.get(node));
  await client.query(GROW_TREE, [...day, added, [...grown], counts]);
}

/** Finds room for sets whose days are full, and cuts short the `labels` of those that get none. */
export async function fitIntoFullDays(client: ClientBase, rows: DaySet[]): Promise<void> {
  const days = new Map<string, DaySet[]>();
  for (const row of rows) {
    const id = `${row.dayStart} ${row.tenantId}`;
    if (!days.get(id)?.push(row)) days.set(id, [row]);
  }
  for (const id of [...days.keys()].sort()) await fitIntoDay(client, days.get(id)!);
}
