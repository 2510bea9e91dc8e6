import { setTimeout } from 'node:timers/promises';
import type pg from 'pg';

const COMPACTION_LIMIT_MS = 15 * 60_000;

export async function untilCompacted(client: pg.Client): Promise<void> {
  const deadlineMs = Date.now() + COMPACTION_LIMIT_MS;
  const waiting = 'SELECT FROM usage_deltas UNION ALL SELECT FROM label_deltas LIMIT 1';
  while ((await client.query(waiting)).rowCount) {
    if (Date.now() > deadlineMs) throw new Error('Compaction did not finish');
    await setTimeout(3000);
  }
  await client.query('VACUUM ANALYZE');
}

/** With their indexes. Deltas have been moved, and leave only room for the next. */
export async function printLabelBytes(client: pg.Client): Promise<void> {
  const { rows } = await client.query(`
    SELECT coalesce(relname, 'all') AS table, sum(greatest(reltuples, 0)::int8)::float8 AS rows,
      sum(pg_total_relation_size(oid))::float8 AS bytes
    FROM pg_class WHERE relkind = 'r' AND relname ^@ 'label_' AND relname <> 'label_deltas'
    GROUP BY ROLLUP (relname) ORDER BY bytes`);
  console.table(rows);
}
