import type { Change } from '@weir/engine';
import type { ClientBase, Pool } from 'pg';

/** Touched by an import: secrets that processes remember as unknown may now be known. */
export const IMPORTED_SECRETS = 'secrets';

/** Taken first by whatever needs it. A sequence would not do: its numbers commit out of order. */
export const LOCK_REVISION = 'SELECT revision::float8 FROM installation FOR UPDATE';

/** Stores a change under the next revision. Its budget adjustments count in Postgres at once. */
export function appendChangeQuery(
  { touched, adjustments }: Omit<Change, 'revision'>,
  now: Date,
): { text: string; values: string[] } {
  return {
    text: `
      WITH next AS (UPDATE installation SET revision = revision + 1 RETURNING revision),
      budgets AS (
        INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted, labels, carry)
        SELECT "tenantId", "ownerId", "balanceId", "periodEndMs", used, granted, labels, carry
        FROM jsonb_to_recordset($2::text::jsonb) AS adjustment(
          kind text, "tenantId" text, "ownerId" text, "balanceId" text,
          "periodEndMs" bigint, used numeric, granted numeric, labels jsonb, carry jsonb)
        WHERE kind = 'budget')
      INSERT INTO changes (revision, touched, adjustments, created_at)
      SELECT revision, ARRAY(SELECT jsonb_array_elements_text($1::text::jsonb)),
        $2::text::jsonb, $3::text::timestamptz
      FROM next`,
    values: [JSON.stringify(touched), JSON.stringify(adjustments), now.toISOString()],
  };
}

export interface ChangesSince {
  revision: number;
  /** Undefined if they cannot be told: they were pruned, or Postgres went back to a backup. */
  changes: Change[] | undefined;
}

export async function readChangesSince(
  client: ClientBase | Pool,
  since: number,
): Promise<ChangesSince> {
  const { rows } = await client.query<{ revision: number; changes: Change[] }>(
    `SELECT revision::float8, ARRAY(
       SELECT to_jsonb(changes) - 'created_at' FROM changes WHERE revision > $1 ORDER BY revision
     ) AS changes FROM installation`,
    [since],
  );
  const { revision, changes } = rows[0]!;
  return { revision, changes: changes.length === revision - since ? changes : undefined };
}
