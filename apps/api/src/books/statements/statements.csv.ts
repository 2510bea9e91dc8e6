import {
  asText,
  type Column,
  inDollars,
  mapInPieces,
  MAX_CELLS,
  table,
  tooLarge,
} from '../report-output';
import { isCost, type StatementRecord, type Sum } from './statement.view';

interface Row extends StatementRecord {
  /** By the column's title. */
  amounts: Map<string, string>;
}

const FIXED_COLUMNS: Column<Row>[] = [
  ['tenantId', ({ tenantId }) => tenantId],
  ['externalId', ({ externalId }) => asText(externalId)],
  ['name', ({ name }) => asText(name)],
  ['from', ({ start }) => start.toISOString()],
  ['to', ({ finish }) => finish.toISOString()],
  ['final', ({ final }) => String(final)],
  ['allowed', ({ figures }) => figures.allowed],
  ['rejected', ({ figures }) => figures.rejected],
];
/** By `externalId`, or by id where a plan has none. */
const PLANS_COLUMN: Column<Row> = [
  'plans',
  ({ figures }) => asText(figures.plans?.map((plan) => plan.externalId ?? plan.planId).join(', ')),
];
const TITLE_ORDER = ['cost.', 'budgets.', 'late.cost.', 'late.budgets.'];

const titleOf = (sum: Sum): string =>
  isCost(sum) ? `cost.${sum.meter}` : `budgets.${sum.budget}.${sum.meter}`;

/** A row for each statement. A budget's cell is empty where the statement does not have it. */
export async function statementsCsv(
  records: StatementRecord[],
  dollars?: boolean,
  omittedTitles: string[] = [],
): Promise<Generator<string>> {
  const titles = new Set<string>();
  const rows = await mapInPieces(records, (record): Row => {
    const { sums, late } = record.figures;
    const amounts = new Map(sums.map((sum) => [titleOf(sum), sum.amount]));
    for (const sum of late) amounts.set(`late.${titleOf(sum)}`, sum.amount);
    for (const title of amounts.keys()) titles.add(title);
    return { ...record, amounts };
  });
  if (rows.length * titles.size > MAX_CELLS) {
    throw tooLarge(MAX_CELLS, 'cells', 'Narrow it by tenant or period, or ask for JSON');
  }

  const sorted = [...titles].sort();
  const figures = TITLE_ORDER.flatMap((prefix) =>
    sorted
      .filter((title) => title.startsWith(prefix))
      .map((title): Column<Row> => {
        const absent = prefix === 'budgets.' ? '' : '0';
        return [title, ({ amounts }) => amounts.get(title) ?? absent];
      }),
  );
  if (rows.some((row) => row.figures.unpriced)) {
    figures.push(['unpriced', (row) => row.figures.unpriced ?? '0']);
  }
  const plans = rows.some((row) => row.figures.plans?.length) ? [PLANS_COLUMN] : [];
  const fixed = FIXED_COLUMNS.filter(([title]) => !omittedTitles.includes(title));
  return table([...fixed, ...(dollars ? figures.map(inDollars) : figures), ...plans], rows);
}
