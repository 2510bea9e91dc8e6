import { inQuarters, rangeOf } from '../src/filters/time-range';

const NOW_MS = Date.parse('2027-03-30T16:35:20Z');

test.each([
  ['15m', 'Asia/Kolkata', '2027-03-30T16:21:00.000Z'],
  ['24h', 'Asia/Kolkata', '2027-03-29T17:30:00.000Z'],
  ['30d', 'Asia/Kolkata', '2027-02-28T18:30:00.000Z'],
  ['30d', 'Europe/Berlin', '2027-02-28T23:00:00.000Z'],
])('%s in %s starts with a whole slot, at %s', (name, timeZone, from) => {
  expect(rangeOf(name, {}, NOW_MS, timeZone).filter).toEqual({ from });
});

test('labels widen a range to quarter-hours, unless it has whole ones already', () => {
  const byLabel = (name: string, state = {}) =>
    inQuarters(rangeOf(name, state, NOW_MS, 'UTC'), NOW_MS);
  const whole = { from: '2027-03-30T16:15:00.000Z', to: '2027-03-30T16:45:00.000Z' };
  const exact = { from: '2027-03-30T16:26:00Z', to: '2027-03-30T16:31:00Z' };
  expect(byLabel('custom', exact)).toMatchObject({ filter: whole, widened: whole });
  expect(byLabel('15m')).toMatchObject({ filter: { from: whole.from }, widened: whole });
  expect(byLabel('custom', whole).widened).toBeUndefined();
  expect(byLabel('24h').widened).toBeUndefined();
});
