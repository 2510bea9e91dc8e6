import type { ClientBase } from 'pg';

/** Small enough that building one statement does not hold up decisions. */
const ROWS_PER_INSERT = 5000;

/**
 * Makes a function that runs a statement on rows, which it selects from `sent` as text. They travel
 * as one string to a field, the cheapest form for both sides, so no value may hold a line break.
 */
export function rowSender<Row>(
  fields: (keyof Row & string)[],
  statementOf: (sent: string) => string,
): (client: ClientBase, rows: Row[]) => Promise<void> {
  const columns = fields.map(
    (field, index) =>
      `unnest(coalesce(nullif(string_to_array($${index + 1}, E'\\n'), '{}'), '{""}')) AS "${field}"`,
  );
  const statement = statementOf(`(SELECT ${columns.join()}) AS sent`);
  return async (client, rows) => {
    for (let first = 0; first < rows.length; first += ROWS_PER_INSERT) {
      const part = rows.slice(first, first + ROWS_PER_INSERT);
      const values = fields.map((field) => part.map((row) => row[field]).join('\n'));
      await client.query(statement, values);
    }
  };
}
