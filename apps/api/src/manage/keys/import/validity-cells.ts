import { DAY_MS, type Key } from '@weir/contracts';
import { type Cell, type Cells, filled, isPlaceholder, saysNothing } from './cells';
import { COLUMNS, isRead } from './columns';
import { CellFault } from './faults';
import { isPastEitherWay, saysNoTime, timeOf } from './time-cells';

type Status = Key['status'];

const STATUSES = new Map<string, Status>([
  ['active', 'active'],
  ['enabled', 'active'],
  ['disabled', 'disabled'],
  ['inactive', 'disabled'],
  ['blocked', 'disabled'],
  ['suspended', 'disabled'],
  ['banned', 'disabled'],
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

/** Parts of a column's name by which it may say that a key has stopped, or that it works. */
const MAY_STOP = new RegExp(
  'revo[kc]|disabl|delet|remov|blocked|(black|block|deny)list|banned|^(is)?ban($|reason)|suspen|' +
    'inactiv|deactiv|expir|locked|paused|frozen|archiv|cancel|terminat|compromis|leaked|invalid|' +
    'retired|destroy|discard|until$|^ends?(at|on|date|time)$|notbefore|validfrom',
);
const MAY_ALLOW = /enabled?$|(?<!last|inter)active$|activated$|approved$|valid$|status$|state$/;
/** Of a feature, as in `rate_limit_enabled`. */
const OF_A_FEATURE = /^(?:ratelimit|hmac)/;

/** Whether a cell of a column that Weir does not read could be what stops its key. */
function mayStopKey(column: string, value: unknown): boolean {
  const text = typeof value === 'string' ? value.trim() : JSON.stringify(value ?? null);
  if (saysNothing(text) || text === '[]' || text === '{}' || OF_A_FEATURE.test(column))
    return false;
  const word = STATUSES.get(text.toLowerCase());
  if (word) return word !== 'active';
  if (MAY_STOP.test(column)) return !FALSE.test(text) && !saysNoTime(text);
  return MAY_ALLOW.test(column) && !TRUE.test(text);
}

function refuseUnreadState(cells: Cells): void {
  for (const [column, value] of cells) {
    if (isRead(column) || !mayStopKey(column, value)) continue;
    throw new CellFault(
      column,
      `"${column}" may say that the key must not work; rename it "status", "disabled", ` +
        '"revoked_at" or "expires_at" if it does, or remove it',
    );
  }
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
  const stopped = (['revoked', 'disabled'] as const).find((status) => said.includes(status));
  if (!stopped) refuseUnreadState(cells);
  return stopped ?? 'active';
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
