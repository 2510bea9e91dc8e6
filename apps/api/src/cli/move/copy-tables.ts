// Everything here is read from Postgres's catalog, so a new table needs no word in this file.
import type pg from 'pg';

const PAGE_BYTES = 4 * 2 ** 20;
const MAX_PAGE_ROWS = 10_000;

const TABLES = `
  SELECT quote_ident(relname) AS name, string_agg(quote_ident(attname), ', ') AS columns
  FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
  WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> '_prisma_migrations'
    AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
  GROUP BY relname ORDER BY relname`;

const FOREIGN_KEYS = `
  SELECT conrelid::regclass::text AS table, quote_ident(conname) AS name,
    pg_get_constraintdef(oid) AS definition
  FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY ($1::regclass[])`;

const SEQUENCES = `
  SELECT quote_ident(sequencename) AS name, last_value AS value
  FROM pg_sequences WHERE schemaname = 'public' AND last_value IS NOT NULL`;

interface Table {
  name: string;
  columns: string;
}

/** Rows travel in Postgres's own text form, so no value is ever rounded or reinterpreted. */
async function copyRows(
  source: pg.ClientBase,
  target: pg.ClientBase,
  { name, columns }: Table,
): Promise<number> {
  const asText = `SELECT (ROW(stored.*))::text AS text FROM ${name} AS stored`;
  const { rows: sizes } = await source.query<{ widest: number | null }>(
    `SELECT max(octet_length(text)) AS widest FROM (${asText}) AS texts`,
  );
  const { widest } = sizes[0]!;
  if (widest === null) return 0;
  const pageRows = Math.min(MAX_PAGE_ROWS, Math.ceil(PAGE_BYTES / widest));

  let count = 0;
  await source.query(`DECLARE moving NO SCROLL CURSOR FOR ${asText}`);
  for (;;) {
    const { rows } = await source.query<{ text: string }>(`FETCH ${pageRows} FROM moving`);
    if (rows.length === 0) break;
    await target.query(
      `INSERT INTO ${name} (${columns}) OVERRIDING SYSTEM VALUE
       SELECT ${columns} FROM unnest($1::${name}[])`,
      [rows.map(({ text }) => text)],
    );
    count += rows.length;
  }
  await source.query('CLOSE moving');
  return count;
}

/**
 * Replaces the rows of every table that the embedded `source` has, and answers how many it copied.
 * Both must have had the same migrations, and be inside a transaction.
 */
export async function copyTables(source: pg.ClientBase, target: pg.ClientBase): Promise<number> {
  const { rows: tables } = await source.query<Table>(TABLES);
  const names = tables.map(({ name }) => name);

  // Tenants and plans refer to each other, so no order of tables would satisfy these.
  const { rows: foreignKeys } = await target.query<Record<'table' | 'name' | 'definition', string>>(
    FOREIGN_KEYS,
    [names],
  );
  for (const { table, name } of foreignKeys) {
    await target.query(`ALTER TABLE ${table} DROP CONSTRAINT ${name}`);
  }
  await target.query(`TRUNCATE ${names.join(', ')}`);
  let count = 0;
  for (const table of tables) {
    await target.query(`ALTER TABLE ${table.name} DISABLE TRIGGER USER`);
    count += await copyRows(source, target, table);
    await target.query(`ALTER TABLE ${table.name} ENABLE TRIGGER USER`);
  }
  for (const { table, name, definition } of foreignKeys) {
    await target.query(`ALTER TABLE ${table} ADD CONSTRAINT ${name} ${definition}`);
  }

  const { rows: sequences } = await source.query<{ name: string; value: string }>(SEQUENCES);
  for (const { name, value } of sequences) {
    await target.query('SELECT setval($1::regclass, $2)', [name, value]);
  }
  await target.query(`ANALYZE ${names.join(', ')}`);
  return count;
}
