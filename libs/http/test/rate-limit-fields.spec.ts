import { parseList } from 'structured-headers';
import { rateLimitFields } from '../src/rate-limit-fields';

const status = { owner: 'key', quota: 10, remaining: 4, exceeded: false };
const bucket = {
  ...status,
  name: 'rate',
  kind: 'bucket',
  resetMs: 3000,
  windowMs: 5000,
  nextMs: 1,
};
const credit = { ...status, name: 'credit', kind: 'budget', resetMs: null };
const daily = { ...credit, name: 'daily', resetMs: 60_001, windowMs: 86_400_000 };

const parsed = (field) =>
  parseList(field).map(([name, parameters]) => [name, Object.fromEntries(parameters)]);

test('describes each kind of limit, naming those of the tenant', () => {
  const slots = { ...status, name: 'slots', kind: 'concurrency', resetMs: null };
  const limits = [bucket, { ...daily, owner: 'tenant' }, credit, slots];
  const fields = rateLimitFields({ retryAfterMs: 0, limits });

  expect(parsed(fields['ratelimit-policy'])).toEqual([
    ['rate', { q: 10, w: 5 }],
    ['tenant.daily', { q: 10, w: 86_400 }],
    ['credit', { q: 10 }],
    ['slots', { q: 10, qu: 'concurrent-requests' }],
  ]);
  expect(parsed(fields.ratelimit)).toEqual([
    ['rate', { r: 4, t: 1, a: 4, w: 1 }],
    ['tenant.daily', { r: 4, t: 61, a: 4, w: 61 }],
    ['credit', { r: 4, a: 4 }],
    ['slots', { r: 4, a: 4 }],
  ]);
  expect(fields['retry-after']).toBeUndefined();
});

test('leaves shadow limits out', () => {
  const shadow = { ...daily, mode: 'shadow' };
  expect(rateLimitFields({ retryAfterMs: 0, limits: [shadow] })).toEqual({});
  expect(rateLimitFields({ retryAfterMs: 0, limits: [shadow, bucket] })).toEqual({
    ratelimit: '"rate";r=4;t=1;a=4;w=1',
    'ratelimit-policy': '"rate";q=10;w=5',
  });
});

test('leaves out a limit that the call skipped, and names a meter as the unit', () => {
  const limits = [
    { ...daily, name: 'export', remaining: 0, meter: 'exports', skipped: true },
    { ...daily, meter: 'tokens' },
    { ...credit, meter: 'permits' },
  ];
  expect(rateLimitFields({ retryAfterMs: 0, limits })).toEqual({
    ratelimit: '"daily";r=4;t=61;a=4;w=61, "credit";r=4;a=4',
    'ratelimit-policy': '"daily";q=10;qu="tokens";w=86400, "credit";q=10',
  });
});

test.each([
  [200, '1'],
  [1000, '1'],
  [1900, '2'],
  [null, undefined],
])('a wait of %s ms is Retry-After %s', (retryAfterMs, expected) => {
  expect(rateLimitFields({ retryAfterMs, limits: [] })['retry-after']).toBe(expected);
});

test('an exceeded limit never promises more for later than Retry-After', () => {
  const limits = [{ ...daily, exceeded: true }, daily];
  const { ratelimit } = rateLimitFields({ retryAfterMs: 1500, limits });
  expect(parsed(ratelimit).map(([, { t }]) => t)).toEqual([2, 61]);
});

test('keeps integers within what a structured field can carry', () => {
  const limits = [
    { ...credit, quota: 2e15, remaining: 2e15 },
    { ...credit, quota: -5 },
  ];
  const fields = rateLimitFields({ retryAfterMs: 0, limits });
  expect(parsed(fields['ratelimit-policy']).map(([, { q }]) => q)).toEqual([
    999_999_999_999_999, 0,
  ]);
  expect(parsed(fields.ratelimit)[0][1].r).toBe(999_999_999_999_999);
});

test('of more limits than a client has room for, shows the tightest', () => {
  const most = 999_999_999_999_999;
  const limits = Array.from({ length: 128 }, (_, index) => ({
    ...daily,
    owner: 'tenant',
    name: String(index).padEnd(64, 'x'),
    meter: 'm'.repeat(64),
    quota: most,
    remaining: most - index,
    resetMs: most,
    windowMs: most,
    exceeded: index === 5,
  }));
  const fields = rateLimitFields({ retryAfterMs: null, limits });
  expect(fields.ratelimit.length + fields['ratelimit-policy'].length).toBeLessThan(12_000);
  const shown = parsed(fields.ratelimit).map(([, { r }]) => most - r);
  expect([shown.length, ...shown.slice(0, 3)]).toEqual([32, 5, 127, 126]);
});
