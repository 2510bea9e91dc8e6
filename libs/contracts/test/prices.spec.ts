import fc from 'fast-check';
import { checkInput, type Labels, meets, Pricer, pricesSchema, pricingFaults } from '../src';
import { ConditionIndex } from '../src/prices/condition-index';
import { groupsOf } from '../src/prices/price';

const SEEDED = { seed: 23, numRuns: 50 };
const each = (...whens: (object | undefined)[]) =>
  whens.map((when, row) => ({ when, rates: { permits: row + 1 } }));
const pricerOf = (prices: object[]) =>
  new Pricer({ meter: 'credits', prices: pricesSchema.parse(prices) });
const quote = (pricer: Pricer, labels: Labels, cost: object = { permits: 1 }, atMs = 0) =>
  pricer.quote(new Map(Object.entries(cost)), labels, atMs);

function faultsOf(given: object[], meter = 'credits') {
  const { data: prices, errors } = checkInput(pricesSchema, given);
  const faults = errors ?? pricingFaults({ meter, prices });
  return faults.map(({ path, message }) => `${path.replace('prices.', '')}: ${message}`);
}

describe('a rate', () => {
  it.each([
    ['0.150', '0.15'],
    [0.15, '0.15'],
    [1.5e-7, '0.00000015'],
    ['.5', '0.5'],
    ['007', '7'],
    ['3E2', '300'],
    ['0.000', '0'],
    ['999999999999999.000000000001', '999999999999999.000000000001'],
  ])('of %p is kept as %p', (given, kept) => {
    expect(pricesSchema.parse([{ rates: { tokens: given } }])).toEqual([
      { rates: { tokens: kept } },
    ]);
  });

  it.each([
    [-1, /negative/],
    ['-0.5', /negative/],
    ['0,15', /a decimal/],
    ['$3', /a decimal/],
    ['', /a decimal/],
    ['.', /a decimal/],
    [null, /a decimal/],
    ['0.0000000000001', /12 decimal places/],
    [0.1 + 0.2, /12 decimal places/],
    ['1e15', /15 digits/],
    [123456.7890123456, /as text/],
  ])('of %p is refused, by its row', (given, message) => {
    const faults = faultsOf([...each({ a: 'b' }), { rates: { tokens: given } }]);
    expect(faults).toEqual([expect.stringMatching(/^1\.rates\.tokens: /)]);
    expect(faults[0]).toMatch(message);
  });

  it('is summed exactly, and rounded up once', () => {
    const term = fc.tuple(fc.bigInt(0n, 10n ** 15n), fc.integer({ min: 0, max: 1e9 }));
    fc.assert(
      fc.property(term, term, ([a, as], [b, bs]) => {
        const pricer = pricerOf([{ rates: { a: `${a}e-12`, b: `${b}e-12` } }]);
        const amount = BigInt(quote(pricer, {}, { a: as, b: bs }).amount!);
        const surplus = amount * 10n ** 12n - (a * BigInt(as) + b * BigInt(bs));
        expect(surplus >= 0n && surplus < 10n ** 12n).toBe(true);
      }),
      SEEDED,
    );
    // In doubles, 100 × 0.07 is above 7.
    expect(quote(pricerOf([{ rates: { a: 0.07 } }]), {}, { a: 100 }).amount).toBe(7);
  });
});

describe('a price that can never apply', () => {
  it.each([
    [[{ model: 'a' }, { model: 'a' }], 'prices.0 is for the same calls from the same time'],
    [
      [
        { a: ['1', '2'], b: 'x' },
        { b: 'x', a: ['2', '1'] },
      ],
      'prices.0 is for the same',
    ],
    [[undefined, { model: 'a' }], 'prices.0 comes first'],
    [[{ model: 'large-*' }, { model: 'large-2' }], 'prices.0 comes first'],
    [[{ model: '*-2*' }, { model: 'large-2-*-eu' }], 'prices.0 comes first'],
    [[{ model: 'a' }, { model: 'a', region: 'eu' }], 'prices.0 comes first'],
    [[{ model: 'a' }, { model: 'b' }, { model: ['a', 'b'] }], 'comes first'],
    [[{ path: '/api/*' }, { path: '/API' }], 'prices.0 comes first'],
    [[{ ip: '10.0.0.0/8' }, { ip: '10.1.0.0/16' }], 'prices.0 comes first'],
  ])('is named in %j', (whens, reason) => {
    const faults = faultsOf(each(...whens));
    expect(faults).toEqual([expect.stringContaining(`${whens.length - 1}: Can never apply`)]);
    expect(faults[0]).toContain(reason);
  });

  it.each([
    [[{ model: 'large-2' }, { model: 'large-*' }, undefined]],
    [[{ model: 'a', region: 'eu' }, { model: 'a' }]],
    [[{ model: 'a' }, { model: ['a', 'b'] }]],
    [[{ model: 'a[*]' }, { model: 'a*' }]],
    [[{ model: '*' }, undefined]],
    [[{ path: '/a/*/*' }, { path: '/a/*' }]],
    [[{ ip: '10.0.0.0/16' }, { ip: '10.0.0.0/8' }]],
  ])('is not found in %j', (whens) => expect(faultsOf(each(...whens))).toEqual([]));

  it('may be one that only starts after an earlier match does', () => {
    const [wide, narrow] = each({ model: '*' }, { model: 'a' });
    const from = (month: number) => ({ from: `2027-0${month}-01T00:00:00Z` });
    const prices = [{ ...wide, ...from(3) }, narrow, { ...narrow, ...from(2) }];
    expect(faultsOf(prices)).toEqual([]);
    expect(faultsOf([...prices, { ...narrow, ...from(3) }])).toEqual([
      expect.stringMatching(/^3: /),
    ]);
    const rowIn = (month: number) =>
      quote(pricerOf(prices), { model: 'a' }, undefined, Date.parse(from(month).from)).row;
    expect([1, 2, 3].map(rowIn)).toEqual([1, 2, 0]);
  });

  it('may be so by its meters', () => {
    const above = { meters: ['token'], count: 5, rates: { Tokens: 2 } };
    expect(faultsOf([{ rates: { credits: 1, tokens: 1 }, above }])).toEqual([
      expect.stringMatching(/^0.rates.credits: Can never apply/),
      expect.stringMatching(/^0.above.rates.Tokens: Differs only in case/),
      expect.stringMatching(/^0.above.meters: /),
    ]);
  });
});

describe('matching', () => {
  it('finds the price that trying each in turn would', () => {
    const text = (...units: string[]) =>
      fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 5 });
    const path = (...units: string[]) =>
      fc.array(text(...units), { minLength: 1, maxLength: 3 }).map((all) => `/${all.join('/')}`);
    const some = <T>(one: fc.Arbitrary<T>) => fc.array(one, { minLength: 1, maxLength: 2 });
    const ranges = ['10.0.0.0/8', '10.1.0.0/16', '10.1.2.3', '10.*', '2001:db8::/32'];
    const when = fc
      .record(
        {
          model: some(text('a', 'b', '*')),
          path: some(path('a', '*')),
          ip: some(fc.constantFrom(...ranges)),
        },
        { requiredKeys: [] },
      )
      .filter((labels) => Object.keys(labels).length > 0);
    const ip = fc.constantFrom('10.1.2.3', '10.2.0.1', '11.0.0.1', '2001:db8::/64', 'none');
    const call = fc.record(
      { model: text('a', 'b'), path: path('a', 'b'), ip },
      { requiredKeys: [] },
    );
    fc.assert(
      fc.property(
        fc.array(when, { minLength: 30, maxLength: 60 }),
        fc.array(call),
        (whens, calls) => {
          const groups = groupsOf(pricesSchema.parse(each(...whens)));
          const [index, pricer] = [new ConditionIndex(groups), pricerOf(each(...whens))];
          for (const labels of calls) {
            const met = groups.filter((group) => meets(labels, group.when));
            const found = new Set(index.candidates(labels));
            expect(met.filter((group) => !found.has(group))).toEqual([]);
            expect(quote(pricer, labels).row).toBe(met[0]?.place);
          }
        },
      ),
      SEEDED,
    );
  });

  it.each<[(n: number) => object, Labels]>([
    [(n) => ({ model: `m-${n}` }), { model: 'm-4321' }],
    [(n) => ({ model: `m-${n}-*` }), { model: 'm-4321-x' }],
    [(n) => ({ model: `*/m-${n}` }), { model: 'eu/m-4321' }],
    [(n) => ({ path: `/v1/*/r${n}/*` }), { path: '/v1/a/r4321/b' }],
    [(n) => ({ a: `${n % 100}`, b: `${Math.floor(n / 100)}` }), { a: '21', b: '43' }],
    [(n) => ({ ip: `10.${n >> 8}.${n % 256}.0/24` }), { ip: '10.16.225.9' }],
  ])('tries a few of 5,000 prices, for %p and %j', (whenOf, labels) => {
    const prices = each(...Array.from({ length: 5000 }, (_, n) => whenOf(n)));
    const tried = new ConditionIndex(groupsOf(pricesSchema.parse(prices))).candidates(labels);
    expect(tried.length).toBeLessThan(5);
    expect(tried.map(({ place }) => place)).toContain(4321);
  });

  it('gives no spelling of a path a lower price', () => {
    const pricer = pricerOf(each({ path: '/cheap/*' }, { path: '/dear' }));
    for (const path of ['/dear', '/dear;v=1', '/cheap/..%2fdear', '/cheap/..\\dear']) {
      expect([path, quote(pricer, { path }).amount]).toEqual([path, 2]);
    }
  });
});
