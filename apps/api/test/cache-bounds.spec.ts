import { Calendar, LimitSet, MAX_KEPT_TERMS } from '@weir/engine';
import { budget } from '@weir/testing/limits';
import { DirectoryCache } from '../src/catalog/directory/directory-cache';

const range = (length: number) => Array.from({ length }, (_, at) => at);
const patterned = (patterns: number) => [
  budget(1, 'month', { when: { user: range(patterns).map((at) => `*${at}*`) } }),
];
const owner = { planId: null, nextPlanId: null, limits: '[]', editedAtMs: 0 };
const tenant = { ...owner, id: 'ten', calendar: '[{"timeZone":"UTC","billingDay":1,"sinceMs":0}]' };
const keyRow = (at: number, fields = {}) => {
  return { ...owner, id: `key_${at}`, tenantId: 'ten', bytes: 600, ...fields };
};

function cacheOfOneTenant() {
  const cache = new DirectoryCache();
  const none = { keys: [], plans: [], tokens: [], priceLists: [], prices: new Set() };
  return {
    cache,
    store: (found: object) =>
      cache.store([], { ...none, tenants: [{ ...tenant }], ...found } as never, new Set()),
    subject: (at: number) => cache.subject({ kind: 'key', value: `key_${at}` }),
  };
}

describe('what a process keeps of limits', () => {
  it.each([
    ['keys', (at: number, limits) => ({ keys: [keyRow(at, { limits: JSON.stringify(limits) })] })],
    [
      'plans',
      (at: number, limits) => ({
        keys: [keyRow(at, { planId: `plan_${at}` })],
        plans: [{ id: `plan_${at}`, limits }],
      }),
    ],
  ])('counts the patterns of %s', (_, found) => {
    for (const [patterns, isFirstKept] of [
      [10, true],
      [5000, false],
    ] as const) {
      const { store, subject } = cacheOfOneTenant();
      for (const at of range(100)) store(found(at, patterned(patterns)));
      expect([Boolean(subject(0)), Boolean(subject(99))]).toEqual([isFirstKept, true]);
    }
  });

  it('lets go of the versions of a plan that idle keys had met', () => {
    const { cache, store, subject } = cacheOfOneTenant();
    const keys = range(60).map((at) => keyRow(at, { planId: 'plan' }));
    keys.forEach((key, version) => {
      store({ keys: [key], plans: [{ id: 'plan', version, limits: patterned(10_000) }] });
      expect(subject(version)).toBeDefined();
      cache.evict('plan');
    });
    expect(keys.filter((key) => key['subject']).length).toBeLessThan(12);
  });

  it('keeps only so many terms, of all sets together', () => {
    const limits = range(63).map((at) => budget(1, 'lifetime', { name: `l${at}` }));
    const newSet = () => new LimitSet(limits as never, Calendar.fixed('UTC'));
    const first = newSet();
    const terms = first.termsAt(0);
    expect(first.termsAt(0)).toBe(terms);
    for (let kept = 0; kept <= MAX_KEPT_TERMS; kept += 64) newSet().termsAt(0);
    expect(first.termsAt(0)).not.toBe(terms);
    expect(first.termsAt(0)).toEqual(terms);
  });
});
