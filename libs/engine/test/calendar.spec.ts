import fc from 'fast-check';
import { Calendar } from '../src';

const iso = (ms: number) => new Date(ms).toISOString().replace(':00.000Z', '');
const spanOf = (calendar: Calendar, period, time: string) => {
  const { startMs, endMs } = calendar.periodAt(period, Date.parse(time));
  return [iso(startMs), iso(endMs)];
};

it.each([
  ['UTC', 31, 'month', '2027-02-01T00:00Z', '2027-01-31T00:00', '2027-02-28T00:00'],
  ['UTC', 31, 'month', '2027-02-28T00:00Z', '2027-02-28T00:00', '2027-03-31T00:00'],
  ['UTC', 31, 'month', '2027-04-29T23:59Z', '2027-03-31T00:00', '2027-04-30T00:00'],
  ['UTC', 31, 'month', '2028-02-28T12:00Z', '2028-01-31T00:00', '2028-02-29T00:00'],
  ['UTC', 1, 'week', '2027-01-17T23:59Z', '2027-01-11T00:00', '2027-01-18T00:00'],
  // 82,800 s and 90,000 s
  ['America/New_York', 1, 'day', '2027-03-14T12:00Z', '2027-03-14T05:00', '2027-03-15T04:00'],
  ['America/New_York', 1, 'day', '2027-11-07T12:00Z', '2027-11-07T04:00', '2027-11-08T05:00'],
  ['America/New_York', 1, 'hour', '2027-11-07T06:30Z', '2027-11-07T06:00', '2027-11-07T07:00'],
  // The day starts at 01:00, as there is no midnight.
  ['America/Havana', 1, 'day', '2027-03-14T12:00Z', '2027-03-14T05:00', '2027-03-15T04:00'],
  ['Asia/Kathmandu', 1, 'hour', '2027-01-15T12:00Z', '2027-01-15T11:15', '2027-01-15T12:15'],
  // Clocks go from 02:00 to 02:30.
  ['Australia/Lord_Howe', 1, 'hour', '2027-10-02T15:45Z', '2027-10-02T15:30', '2027-10-02T16:00'],
  ['Australia/Lord_Howe', 1, 'day', '2027-10-03T00:00Z', '2027-10-02T13:30', '2027-10-03T13:00'],
])('in %s with billing day %i, the %s at %s', (timeZone, billingDay, period, time, start, end) => {
  expect(spanOf(Calendar.fixed(timeZone, billingDay), period, time)).toEqual([start, end]);
});

it('applies a new setting after the current period of each kind ends', () => {
  const calendar = new Calendar([
    { timeZone: 'UTC', billingDay: 1, sinceMs: 0 },
    { timeZone: 'Asia/Kolkata', billingDay: 20, sinceMs: Date.parse('2027-01-10T12:00Z') },
    { timeZone: 'Asia/Tokyo', billingDay: 15, sinceMs: Date.parse('2027-01-10T13:00Z') },
  ]);
  expect(spanOf(calendar, 'month', '2027-01-25T00:00Z')).toEqual([
    '2027-01-01T00:00',
    '2027-02-01T00:00',
  ]);
  expect(spanOf(calendar, 'month', '2027-02-01T00:00Z')).toEqual([
    '2027-02-01T00:00',
    '2027-02-14T15:00',
  ]);
  expect(spanOf(calendar, 'day', '2027-01-11T00:00Z')).toEqual([
    '2027-01-11T00:00',
    '2027-01-11T15:00',
  ]);
});

describe('a short first month', () => {
  const UTC = { timeZone: 'UTC', billingDay: 1, sinceMs: 0 };
  const change = (timeZone: string, billingDay: number, time = '2027-01-20T00:00Z') =>
    ({ timeZone, billingDay, sinceMs: Date.parse(time), joinsShortMonth: true }) as const;
  const newYork = change('America/New_York', 1);

  it.each([
    ['five hours are joined to the next', newYork, '2027-03-01T05:00'],
    ['a day is joined to the next', change('UTC', 2), '2027-03-02T00:00'],
    ['two days stand alone', change('UTC', 3), '2027-02-03T00:00'],
    ['stored by format 1 stays', { ...newYork, joinsShortMonth: undefined }, '2027-02-01T05:00'],
  ])('%s', (_name, setting, end) => {
    const month = spanOf(new Calendar([UTC, setting]), 'month', '2027-02-01T00:00Z');
    expect(month).toEqual(['2027-02-01T00:00', end]);
  });

  it('is one month to a change that is made in it', () => {
    const calendar = new Calendar([UTC, newYork, change('UTC', 15, '2027-02-01T02:00Z')]);
    expect(spanOf(calendar, 'month', '2027-02-20T00:00Z')[1]).toBe('2027-03-01T05:00');
    expect(iso(calendar.pendingFromMs(Date.parse('2027-02-01T03:00Z')))).toBe('2027-03-01T05:00');
  });
});

it('lays periods end to end in every zone, across its changes of offset', () => {
  const zones = fc.oneof(
    fc.constantFrom(...Intl.supportedValuesOf('timeZone')),
    fc.constantFrom('Australia/Lord_Howe', 'Pacific/Chatham', 'America/Havana', 'America/Santiago'),
  );
  const nearShifts = fc.constantFrom(
    '2027-03-13',
    '2027-03-27',
    '2027-04-03',
    '2027-09-04',
    '2027-09-25',
    '2027-10-02',
    '2027-11-06',
  );
  const periods = fc.constantFrom('hour', 'day', 'week', 'month');
  fc.assert(
    fc.property(
      zones,
      fc.integer({ min: 1, max: 31 }),
      periods,
      nearShifts,
      (zone, day, period, date) => {
        const at = (ms: number) => Calendar.fixed(zone, day).periodAt(period, ms);
        let span = at(Date.parse(date));
        for (let step = 0; step < (period === 'hour' ? 36 : 3); step++) {
          expect(at(span.endMs - 1)).toEqual(span);
          const next = at(span.endMs);
          expect(next.startMs).toBe(span.endMs);
          span = next;
        }
      },
    ),
    { seed: 1, numRuns: 120 },
  );
});
