import { dateFault, timeSchema } from '@weir/contracts';
import { type Cell, isPlaceholder } from './cells';
import { CellFault } from './faults';

/** What programs write for "no time": words, zero, and the ends of their calendars. */
const NO_TIME =
  /^(?:never|\+?infinity|0(?:\.0+)?|-1|(?:0000-00-00|0001-01-01|9999-12-31)(?:[T ].*)?)$/i;
const UNIX_TIME = /^(\d{10})(?:\.(\d+)|(\d{3})(?:\.0+)?)?$/;
const YEAR_FIRST =
  /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?)(:\d\d)(:\d\d(?:\.\d+)?)? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?(?: UTC)?)?)?$/i;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:$|[ ,T])/;
const DAY_THEN_MONTH = /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4}),?(?<rest>.*)$/i;
const MONTH_THEN_DAY = /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4}),?(?<rest>.*)$/i;
const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const EXAMPLES = 'as in 2027-01-31 or 2027-01-31T09:00:00Z';

const twoDigits = (digits: string): string => digits.padStart(2, '0');

/** `3 Feb 2027` and `February 3, 2027` with the year first. Other text stays as it is. */
function withNumberedMonth(text: string): string {
  const { day, month, year, rest } =
    (DAY_THEN_MONTH.exec(text) ?? MONTH_THEN_DAY.exec(text))?.groups ?? {};
  const index = MONTHS.findIndex((name) => month && name.startsWith(month.toLowerCase()));
  return index < 0 ? text : `${year}-${index + 1}-${day}${rest}`;
}

function whyUnreadable(text: string): string {
  if (YEAR_LAST.test(text)) {
    return `must have the year first, ${EXAMPLES}, since day and month could be mixed up`;
  }
  if (/^\d(?:[.,]\d+)?E\+\d+$/i.test(text)) {
    return 'was rounded by a spreadsheet; export it again with the column as text';
  }
  if (/^\d+(?:[.,]\d+)?$/.test(text)) {
    return `is a number, but not Unix seconds or milliseconds; write it ${EXAMPLES}`;
  }
  if (/^\d{4}[-/]\d\d?[-/]\d\d?[T ]\d\d?:[\d:.]+ ?[A-Z]/i.test(text)) {
    return 'must have a 24-hour time, in UTC or with an offset such as +01:00';
  }
  return `must be empty or a time, ${EXAMPLES}`;
}

export function saysNoTime(text: string): boolean {
  return NO_TIME.test(text) || isPlaceholder(text);
}

/** In milliseconds, or null if the cell says that there is none. Without an offset it is UTC. */
export function timeOf([column, value]: Cell): number | null {
  const text = withNumberedMonth(String(value));
  if (saysNoTime(text)) return null;
  const [, unixSeconds, fraction, millis] = UNIX_TIME.exec(text) ?? [];
  if (unixSeconds) {
    return Number(unixSeconds + (fraction ?? millis ?? '').padEnd(3, '0').slice(0, 3));
  }

  const fault = (cause: string): CellFault => new CellFault(column, `"${column}" ${cause}`);
  const parts = YEAR_FIRST.exec(text);
  if (!parts) throw fault(whyUnreadable(text));
  const [, year, month, day, hour = '0', minute = ':00', second = ':00'] = parts;
  const date = `${year}-${twoDigits(month!)}-${twoDigits(day!)}`;
  const noSuchDate = dateFault(date);
  if (noSuchDate) throw fault(`is not a real date: ${noSuchDate}`);
  const offset = `${parts[7] ?? '+00'}:${parts[8] ?? '00'}`;
  const time = `${date}T${twoDigits(hour)}${minute}${second}${offset}`;
  const timeMs = Date.parse(time);
  if (timeMs === 0) throw fault('is the start of 1970, which may stand for no time; empty it');
  if (timeSchema.safeParse(time).success) return timeMs;
  const isInRange = Number(year) > 1970 && Number(year) < 9000;
  throw fault(isInRange ? 'is not a real time of day' : 'must be between the years 1970 and 9000');
}

/** Whether a date with the year last is past, whichever of its other parts is the month. */
export function isPastEitherWay(text: string, nowMs: number): boolean {
  const [, first, second, year] = YEAR_LAST.exec(text) ?? [];
  if (year?.length !== 4 || Number(year) <= 1970) return false;
  const readings = [
    [first!, second!],
    [second!, first!],
  ]
    .map((monthAndDay) => [year, ...monthAndDay.map(twoDigits)].join('-'))
    .filter((date) => !dateFault(date));
  return readings.length > 0 && readings.every((date) => Date.parse(date) <= nowMs);
}
