import type { LimitBalance } from '@weir/contracts';
import { describeFuture, notesOf, roleOf } from '../src/balances/chain.wording';
import { describeGrant, describeReset } from '../src/balances/correction.sentence';

const DAY_MS = 86_400_000;
const at = '2027-02-01T00:00:00Z';
const balance = (fields: object): LimitBalance => ({
  ...{ name: 'included', owner: 'tenant', kind: 'budget', meter: 'permits', mode: 'enforce' },
  ...{ period: 'month', quota: 100, remaining: 100, used: 0, debt: 0, resetMs: 2 * DAY_MS },
  exceeded: false,
  ...fields,
});

it.each([
  [{}, 0, 'Renews in 2 days'],
  [{ quota: 130, granted: 30 }, 0, '30 topped up. Renews with 100 in 2 days'],
  [{ quota: 140, rolledOver: 40 }, 0, '40 rolled over. Renews with 100 and any rollover in 2 days'],
  [{ quota: null, remaining: null }, 1, 'Starts again in 2 days'],
  [
    { period: 'lifetime', resetMs: null, granted: 500, debt: 5, meter: 'tokens' },
    1,
    '5 tokens in debt',
  ],
  [
    { scheduled: { at, change: 'renews', amount: 10 } },
    0,
    'Renews with 10 on Feb 1, 2027, 00:00, when the plan changes',
  ],
  [
    { period: 'lifetime', held: 4, expiring: [{ remaining: 10, expiresAt: at }] },
    1,
    '4 held for calls in progress. 6 expires on Feb 1, 2027, 00:00',
  ],
  [
    { scheduled: { at, change: 'ends' } },
    2,
    'Up to 100 more is allowed. Ends on Feb 1, 2027, 00:00, when the plan changes',
  ],
])('%j at place %d of a chain reads "%s"', (fields, place, text) => {
  const reading = balance(fields);
  const role = roleOf(reading, place);
  expect([...notesOf(reading, role), ...describeFuture(reading, role, 'UTC')].join('. ')).toBe(
    text,
  );
});

it("counts a chain's holds where a correction will move them", () => {
  const live = {
    balance: balance({ used: 90, held: 10, remaining: 0 }),
    later: [balance({ name: 'overage', held: 15 })],
  };
  expect(describeGrant(live, 20)).toBe('There will be 5 left.');
  expect(describeGrant(live, -12)).toBe('There will be nothing left, and a debt of 2.');
  expect(describeReset(live)).toContain('There will be 75 left.');
});
