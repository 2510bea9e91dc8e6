import fc from 'fast-check';
import { DAY_MS } from './rig';

const upTo = (max: number, min = 0) => fc.integer({ min, max });
const mostlySmall = (small: number, max: number, min = 0) =>
  fc.oneof({ weight: 5, arbitrary: upTo(small, min) }, { weight: 1, arbitrary: upTo(max, min) });
const sometimes = (...values) => fc.constantFrom(undefined, undefined, undefined, ...values);

const shared = {
  name: fc.constantFrom('a', 'b', 'c'),
  meter: fc.constantFrom('permits', 'permits', 'tokens'),
  mode: fc.constantFrom('enforce', 'enforce', 'shadow'),
  whenUnnamed: fc.constantFrom('require', 'skip'),
  per: sometimes(['user'], ['user', 'model']),
  when: sometimes(undefined, { model: 'l*' }),
};
const period = fc.constantFrom('hour', 'day', 'month', 'month', 'year', 'lifetime');
const bucket = fc
  .record({
    ...shared,
    kind: fc.constant('bucket'),
    capacity: mostlySmall(40, 1e12, 1),
    refill: mostlySmall(7, 1e12, 1),
    intervalMs: mostlySmall(3000, DAY_MS, 1),
  })
  .filter(({ capacity, refill, intervalMs }) => (capacity * intervalMs) / refill < 365 * DAY_MS);
const budget = fc
  .record({
    ...shared,
    kind: fc.constant('budget'),
    amount: mostlySmall(60, 1e15 - 1),
    period,
    max: fc.option(upTo(90, 1), { freq: 3 }),
  })
  .map(({ max, ...drawn }) => {
    const mayRollOver = !drawn.per && (drawn.period === 'month' || drawn.period === 'year');
    return max && mayRollOver ? { ...drawn, rollover: { max } } : drawn;
  });
const concurrency = fc.record({ ...shared, kind: fc.constant('concurrency'), max: upTo(4) });

/** A budget with an override, or overflowing to credit and on to another, or with a trial, or both. */
const budgets = fc
  .tuple(
    budget,
    fc.constantFrom('override', 'chain', 'chain', 'trial', 'tried chain'),
    upTo(30),
    period,
    shared.when,
  )
  .map(([drawn, extra, amount, period, when]) => {
    const first = { ...drawn, name: 'first' };
    const trial = { ...first, name: 'trial', mode: 'shadow', trialOf: 'first', amount, when };
    if (extra === 'trial') return [first, trial];
    if (extra === 'override') {
      return [
        {
          ...first,
          rollover: undefined,
          per: ['user'],
          overrides: [{ when: { user: 'a' }, amount }],
        },
      ];
    }
    return [
      ...(extra === 'tried chain' ? [trial] : []),
      { ...first, amount: first.amount % 20, overflowTo: 'credit' },
      {
        ...first,
        name: 'credit',
        amount: 0,
        period: 'lifetime',
        rollover: undefined,
        overflowTo: 'last',
      },
      {
        ...first,
        name: 'last',
        amount: amount % 5 === 0 ? null : amount,
        period,
        rollover: undefined,
      },
    ];
  });

export const limits = fc
  .tuple(
    fc.uniqueArray(fc.oneof(bucket, budget, concurrency), {
      selector: ({ name }) => name,
      maxLength: 2,
    }),
    fc.option(budgets, { nil: [], freq: 2 }),
  )
  .map((lists) => lists.flat());

/** Two tenants, each followed by its keys. */
export const OWNERS = [
  { id: 'ten_1', tenant: 0 },
  { id: 'key_1', tenant: 0 },
  { id: 'key_2', tenant: 0 },
  { id: 'ten_2', tenant: 3 },
  { id: 'key_3', tenant: 3 },
];
const owner = upTo(OWNERS.length - 1);
const amount = mostlySmall(9, 2e12);
const labels = fc.record(
  { user: fc.constantFrom('a', 'b', 'c'), model: fc.constantFrom('large', 'small') },
  { requiredKeys: [] },
);

const VERBS = 'check check reserve reserve charge settle settle release extend read'.split(' ');
export const call = fc.record({
  verb: fc.constantFrom(...VERBS),
  owner,
  labels,
  cost: fc.oneof(amount, fc.record({ tokens: amount, permits: amount }, { requiredKeys: [] })),
  maxWaitMs: fc.option(upTo(5000), { nil: undefined, freq: 2 }),
  idempotencyKey: fc.option(upTo(3), { nil: undefined, freq: 2 }),
  count: sometimes(2, 7, 30),
  ttlMs: mostlySmall(4000, DAY_MS, 1),
  hold: upTo(5),
});
const calls = fc.array(call, { minLength: 1, maxLength: 4 });
const tickMs = fc.oneof(upTo(2000, -500), upTo(2000), mostlySmall(4_000_000, 40 * DAY_MS));

const expiringGrant = { owner, expiringGrant: upTo(20, 1), lifeMs: mostlySmall(5000, DAY_MS, 1) };

const weighted = (weight: number, fields) => ({ weight, arbitrary: fc.record(fields) });
const step = fc.oneof(
  weighted(20, { calls }),
  weighted(2, { calls, isUndone: fc.constant(true) }),
  weighted(8, { tickMs }),
  weighted(2, { owner, limits }),
  weighted(2, { owner, labels, grant: upTo(60, -20) }),
  weighted(2, expiringGrant),
  weighted(1, { ...expiringGrant, withdrawal: upTo(40, 1), isVoid: fc.boolean() }),
  weighted(2, { ...expiringGrant, heldAcross: call, isExtended: sometimes(true) }),
  weighted(2, { sweep: fc.constant(true) }),
  weighted(1, { recover: fc.constant(true) }),
);

/** Each owner's first limits, and what then happens. */
export const scenario = fc.tuple(
  fc.tuple(...OWNERS.map(() => limits)),
  fc.array(step, { minLength: 40, maxLength: 80 }),
);
