import { DAY_MS, type Key } from '@weir/contracts';
import { type Cell, type Cells, filled, isPlaceholder } from './cells';
import { COLUMNS } from './columns';
import { CellFault } from './faults';
import { isPastEitherWay, timeOf } from './time-cells';

type Status = Key['status'];

const STATUSES = new Map<string, Status>([
  ['active', 'active'],
  ['enabled', 'active'],
  ['disabled', 'disabled'],
  ['inactive', 'disabled'],
  ['blocked', 'disabled'],
  ['suspended', 'disabled'],
  ['expired', 'disabled'],
  ['revoked', 'revoked'],
  ['deleted', 'revoked'],
]);

const TRUE = /^(?:true|t|yes|y|on|1(?:\.0)?)$/i;
const FALSE = /^(?:false|f|no|n|off|0(?:\.0)?)$/i;

function truthOf([column, value]: Cell): boolean {
  if (TRUE.test(String(value))) return true;
  if (FALSE.test(String(value))) return false;
  throw new CellFault(column, `"${column}" must be true or false`);
}

function statusOf([column, value]: Cell): Status {
  const status = STATUSES.get(String(value).toLowerCase());
  if (!status) throw new CellFault(column, `"${column}" must be active, disabled or revoked`);
  return status;
}

/** Whether a column such as `revoked_at` says that it has happened. */
function hasHappened(cell: Cell, nowMs: number): boolean {
  const [column, text] = [cell[0], String(cell[1])];
  if (FALSE.test(text)) return false;
  if (TRUE.test(text) || isPastEitherWay(text, nowMs)) return true;
  const timeMs = timeOf(cell);
  // A local time without its offset can be up to a day ahead.
  if (timeMs === null || timeMs < nowMs + DAY_MS) return timeMs !== null;
  throw new CellFault(column, `"${column}" is in the future; move it to "expires_at", or empty it`);
}

/** The strictest of all that the row says. A word that is not understood is never "active". */
export function readStatus(cells: Cells, nowMs: number): Status {
  const happened = (cell: Cell): boolean => hasHappened(cell, nowMs);
  const said: Status[] = [
    ...filled(cells, COLUMNS.status).map(statusOf),
    ...filled(cells, COLUMNS.enabled).map((cell) => (truthOf(cell) ? 'active' : 'disabled')),
    ...filled(cells, COLUMNS.disabled).map((cell) => (truthOf(cell) ? 'disabled' : 'active')),
    ...filled(cells, COLUMNS.revoked).map((cell) => (truthOf(cell) ? 'revoked' : 'active')),
    ...filled(cells, COLUMNS.disabledAt).map((cell) => (happened(cell) ? 'disabled' : 'active')),
    ...filled(cells, COLUMNS.revokedAt).map((cell) => (happened(cell) ? 'revoked' : 'active')),
  ];
  return (['revoked', 'disabled'] as const).find((status) => said.includes(status)) ?? 'active';
}

/** Kong gives the seconds left, as `ttl`. DynamoDB gives the same name to a Unix time. */
function endOfLife([column, value]: Cell, nowMs: number): number | null {
  const text = String(value);
  if (/^(?:0(?:\.0)?|-1|never)$/i.test(text) || isPlaceholder(text)) return null;
  if (/^\d{1,9}(?:\.0)?$/.test(text)) return nowMs + Number(text) * 1000;
  throw new CellFault(
    column,
    /^\d+$/.test(text)
      ? '"ttl" is too large for seconds left; if it is a Unix time, name the column "expires_at"'
      : '"ttl" must be whole seconds',
  );
}

/** The soonest of the times that the row gives; without one, the end of its `ttl`. */
export function readExpiry(cells: Cells, nowMs: number): string | null {
  const stated = filled(cells, COLUMNS.expiresAt)
    .map(timeOf)
    .filter((timeMs) => timeMs !== null);
  const [ttl] = filled(cells, COLUMNS.ttl);
  const timeMs = stated.length > 0 ? Math.min(...stated) : ttl && endOfLife(ttl, nowMs);
  return timeMs == null ? null : new Date(timeMs).toISOString();
}
