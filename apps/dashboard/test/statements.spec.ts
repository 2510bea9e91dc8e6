import { describeMonth } from '../src/format/month.format';

test.each([
  ['UTC', 'Dec 1 – 31, 2027'],
  ['America/New_York', 'Nov 30, 2027, 19:00 – Dec 31, 2027, 19:00 (America/New_York)'],
])('a month that ran in UTC reads in %s as %s', (timeZone, text) => {
  const december = { from: '2027-12-01T00:00:00Z', to: '2028-01-01T00:00:00Z' };
  expect(describeMonth(december, timeZone).replace(/\s/g, ' ')).toBe(text);
});
