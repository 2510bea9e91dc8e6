import { Temporal } from 'temporal-polyfill';
import { browserTimeZone } from './time.format';

/** The value for an `<input type="datetime-local">`, which has no zone of its own. */
export function toTimeInput(time: string | number, timeZone: string = browserTimeZone()): string {
  return Temporal.Instant.fromEpochMilliseconds(new Date(time).getTime())
    .toZonedDateTimeISO(timeZone)
    .toPlainDateTime()
    .toString({ smallestUnit: 'minute' });
}

export function fromTimeInput(value: string, timeZone: string = browserTimeZone()): string {
  return Temporal.PlainDateTime.from(value).toZonedDateTime(timeZone).toInstant().toString();
}
