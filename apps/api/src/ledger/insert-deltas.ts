import type { ClientBase } from 'pg';
import type { BudgetDelta, Deltas, UsageDelta } from './deltas';

/** Small enough that building one statement does not hold up decisions. */
const ROWS_PER_INSERT = 5000;

const USAGE_FIELDS: (keyof UsageDelta)[] = [
  'second',
  'tenantId',
  'keyId',
  'planId',
  'code',
  'limitName',
  'limitPlanId',
  'planVersion',
  'meter',
  'calls',
  'cost',
  'demand',
];
const BUDGET_FIELDS: (keyof BudgetDelta)[] = [
  'tenantId',
  'ownerId',
  'balanceId',
  'periodEndMs',
  'used',
];

/**
 * A FROM clause for rows sent as one comma-separated string to a field, the cheapest form for both
 * sides. Every value is a number, an id or a slug, so none holds a comma.
 */
function sentRows(fields: string[]): string {
  const columns = fields.map(
    (field, index) =>
      `unnest(coalesce(nullif(string_to_array($${index + 1}, ','), '{}'), '{""}')) AS "${field}"`,
  );
  return `FROM (SELECT ${columns.join()}) AS sent`;
}

const INSERT_USAGE = `
  INSERT INTO usage_deltas (second, tenant_id, key_id, plan_id, code, limit_name, limit_plan_id,
    plan_version, meter, calls, cost, demand, degraded)
  SELECT to_timestamp(second::bigint), "tenantId", "keyId", "planId", code, "limitName",
    "limitPlanId", "planVersion"::int, meter, calls::int, cost::numeric, demand::numeric, $13
  ${sentRows(USAGE_FIELDS)}`;

const INSERT_BUDGETS = `
  INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted)
  SELECT "tenantId", "ownerId", "balanceId", "periodEndMs"::bigint, used::numeric, 0
  ${sentRows(BUDGET_FIELDS)}`;

function* columnsOf<Row>(rows: Row[], fields: (keyof Row)[]): Generator<string[]> {
  for (let first = 0; first < rows.length; first += ROWS_PER_INSERT) {
    const part = rows.slice(first, first + ROWS_PER_INSERT);
    yield fields.map((field) => part.map((row) => row[field]).join());
  }
}

export async function insertUsage(
  client: ClientBase,
  deltas: Deltas,
  degraded: boolean,
): Promise<void> {
  for (const columns of columnsOf(deltas.usage, USAGE_FIELDS)) {
    await client.query(INSERT_USAGE, [...columns, degraded]);
  }
}

export async function insertBudgets(client: ClientBase, deltas: Deltas): Promise<void> {
  for (const columns of columnsOf(deltas.budgets, BUDGET_FIELDS)) {
    await client.query(INSERT_BUDGETS, columns);
  }
}
