import { limitSchema } from '@weir/contracts';
import fc from 'fast-check';
import { parseNumber } from '../src/format/number.format';
import { asTrial, withEnforced } from '../src/limits/limit.changes';
import { newDraft, parseDrafts, toDraft } from '../src/limits/limit.draft';
import { describeLimit } from '../src/limits/limit.sentence';

const bucket = (fields: object) =>
  limitSchema.parse({
    kind: 'bucket',
    name: 'rate',
    capacity: 10,
    refill: 2,
    intervalMs: 1000,
    ...fields,
  });

describe('rates as people say them', () => {
  test.each([
    ['0.5', 1000, 1, 2000],
    ['600', 60_000, 600, 60_000],
    ['1,200', 3_600_000, 1200, 3_600_000],
    ['0.07', 1000, 7, 100_000],
    ['2.5', 60_000, 5, 120_000],
    ['0.25', 3_600_000, 1, 14_400_000],
  ])('%s in %d ms is exactly %d in %d ms', (rate, perMs, refill, intervalMs) => {
    const { limits } = parseDrafts([{ ...newDraft('bucket'), rate, perMs: String(perMs) }]);
    expect(limits).toMatchObject([{ refill, intervalMs }]);
  });

  test.each([
    [{ rate: '0,5' }, 'limits.0.refill'],
    [{ rate: '0' }, 'limits.0.refill'],
    [{ rate: '0.5', perMs: '86400000' }, 'limits.0.refill'],
    [{ rate: '1', perMs: '86400000', size: '1000' }, 'limits.0.refill'],
    [{ size: '1.5' }, 'limits.0.capacity'],
    [{ size: '' }, 'limits.0.capacity'],
    [{ name: 'Not A Slug' }, 'limits.0.name'],
  ])('%j is refused at %s', (fields, path) => {
    const { limits, errors } = parseDrafts([{ ...newDraft('bucket'), ...fields }]);
    expect(limits).toBeUndefined();
    expect(errors).toMatchObject([{ path }]);
  });

  test.each([
    [{}, 'Bursts of 10, then 2 a second'],
    [{ refill: 1, intervalMs: 2000 }, 'Bursts of 10, then 0.5 a second'],
    [{ refill: 1, intervalMs: 3000 }, 'Bursts of 10, then 20 a minute'],
    [
      { refill: 1, intervalMs: 7000, meter: 'tokens' },
      'Bursts of 10 tokens, then 1 every 7 seconds',
    ],
  ])('%j reads "%s"', (fields, sentence) => {
    expect(describeLimit(bucket(fields))).toBe(sentence);
  });

  test('opening a limit in the editor and saving it changes nothing', () => {
    const refills = fc.record({
      refill: fc.integer({ min: 1, max: 1e12 }),
      intervalMs: fc.integer({ min: 1, max: 86_400_000 }),
    });
    fc.assert(
      fc.property(refills, (fields) => {
        expect(parseDrafts([toDraft(bucket(fields))]).limits).toEqual([bucket(fields)]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test.each(['0,500', '1,5', '1e3', '1.2.3', '', '-'])('"%s" is not taken for a number', (text) => {
    expect(parseNumber(text)).toBeNaN();
  });
});

describe('a trial', () => {
  const current = [bucket({}), bucket({ name: 'dropped' })];
  const proposed = [bucket({ capacity: 5 }), bucket({ name: 'added' })];
  const trial = asTrial(current, proposed);

  test('enforces exactly what was enforced before', () => {
    expect(trial.filter(({ mode }) => mode === 'enforce')).toEqual(current);
    expect(trial.filter(({ mode }) => mode === 'shadow')).toMatchObject([
      { name: 'rate-trial', capacity: 5 },
      { name: 'added' },
    ]);
  });

  test("is enforced under its original's name, which keeps the balances", () => {
    const enforced = withEnforced(withEnforced(trial, trial[2]), trial[3]);
    expect(enforced).toEqual([proposed[0], current[1], proposed[1]]);
  });
});
