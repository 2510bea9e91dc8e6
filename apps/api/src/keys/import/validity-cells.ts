import { type Key, timeSchema } from '@weir/contracts';
import { type Cells, filled } from './cells';
import { COLUMNS } from './columns';
import { CellFault } from './faults';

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

function truthOf([column, value]: [string, unknown]): boolean {
  if (/^(true|t|yes|y|on|1)$/i.test(String(value))) return true;
  if (/^(false|f|no|n|off|0)$/i.test(String(value))) return false;
  throw new CellFault(column, `"${column}" must be true or false`);
}

function statusOf([column, value]: [string, unknown]): Status {
  const status = STATUSES.get(String(value).toLowerCase());
  if (!status) throw new CellFault(column, `"${column}" must be active, disabled or revoked`);
  return status;
}

/** The strictest of all that the row says. A word that is not understood is never "active". */
export function readStatus(cells: Cells): Status {
  const said: Status[] = [
    ...filled(cells, COLUMNS.status).map(statusOf),
    ...filled(cells, COLUMNS.enabled).map((cell) => (truthOf(cell) ? 'active' : 'disabled')),
    ...filled(cells, COLUMNS.disabled).map((cell) => (truthOf(cell) ? 'disabled' : 'active')),
    ...filled(cells, COLUMNS.revoked).map((cell) => (truthOf(cell) ? 'revoked' : 'active')),
    ...filled(cells, COLUMNS.disabledAt).map((): Status => 'disabled'),
    ...filled(cells, COLUMNS.revokedAt).map((): Status => 'revoked'),
  ];
  return (['revoked', 'disabled'] as const).find((status) => said.includes(status)) ?? 'active';
}

const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/;

/** ISO 8601 as databases print it too, or Unix time. Without an offset it is UTC. */
function isoTimeOf(text: string): string | undefined {
  if (/^\d{10}(\d{3})?$/.test(text)) return new Date(Number(text.padEnd(13, '0'))).toISOString();
  const [, date, time = '00:00', seconds = ':00', hours = '+00', minutes = '00'] =
    DATE_TIME.exec(text.replaceAll('/', '-')) ?? [];
  return timeSchema.safeParse(`${date}T${time}${seconds}${hours}:${minutes}`).data;
}

/** Kong gives the seconds left, as `ttl`. */
export function readExpiry(cells: Cells, nowMs: number): string | null {
  const [time] = filled(cells, COLUMNS.expiresAt);
  if (time && !/^(never|0|-1)$/i.test(String(time[1]))) {
    const iso = isoTimeOf(String(time[1]));
    if (iso) return new Date(iso).toISOString();
    throw new CellFault(
      time[0],
      `"${time[0]}" must be a time with the year first, as in 2027-01-31 or 2027-01-31T09:00:00Z, since day and month could be mixed up`,
    );
  }
  const [ttl] = filled(cells, COLUMNS.ttl);
  if (!ttl || Number(ttl[1]) === 0) return null;
  if (!/^\d{1,10}$/.test(String(ttl[1]))) throw new CellFault('ttl', '"ttl" must be whole seconds');
  return new Date(nowMs + Number(ttl[1]) * 1000).toISOString();
}
