import { checkInput, normaliseLabel, routes } from '../src';

const times = (length: number, item) => Array.from({ length }, (_, at) => item(at));
const named = (length: number) => Object.fromEntries(times(length, (at) => [`n${at}`, 1]));
/** Fails the test if anything parses it. */
const UNREAD = {
  get key() {
    throw new Error('It was read');
  },
};
const limit = (fields) => ({ name: 'a', kind: 'concurrency', max: 1, per: ['user'], ...fields });
const override = { when: { user: times(64, String) }, max: 2 };

it.each([
  ['check', { key: 'k', labels: named(5000) }, 'labels', 'Has too many fields'],
  ['check', named(5000), '', 'Has too many fields'],
  ['checkBatch', { checks: times(1001, () => UNREAD) }, 'checks', 'Must have at most 1,000 items'],
  [
    'callBatch',
    { calls: [{ charge: { cost: named(25) } }] },
    'calls.0.charge.cost',
    'Has too many fields',
  ],
  [
    'createPlan',
    { limits: [limit({ when: { user: times(5000, String) } })] },
    'limits.0.when.user',
    'Must have at most 64 items',
  ],
  [
    'updateKey',
    { limits: [limit({ overrides: times(157, () => override) })] },
    'limits',
    'Must have at most 10,000 patterns in all',
  ],
])('refuses a %s for its size alone', (name, body, path, message) => {
  expect(checkInput(routes[name].body, body).errors).toEqual([{ path, message }]);
});

it('takes what is just within the limits', () => {
  const limits = [limit({ overrides: times(156, () => override) })];
  expect(
    checkInput(routes.updateKey.body, { limits, metadata: named(300) }).errors,
  ).toBeUndefined();
});

it('stops at the first fault of input that is full of them', () => {
  const checks = times(1000, () => ({ key: 'k', labels: { 1: 'a', 2: 'b' } }));
  const { errors } = checkInput(routes.checkBatch.body, { checks });
  expect(errors.map(({ path }) => path)).toEqual(['checks.0.labels.1', 'checks.0.labels.2']);
});

it('unescapes in a path exactly what is UTF-8', () => {
  const edges = [0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc2];
  for (let lead = 0x80; lead <= 0xff; lead++) {
    for (const rest of edges.flatMap((byte) => [[byte], [byte, 0xa0], [byte, 0xa0, 0xa0]])) {
      const escapes = [lead, ...rest].map((byte) => `%${byte.toString(16)}`).join('');
      const text = Buffer.from([lead, ...rest]).toString();
      const expected = /[\ufffd\p{Cc}]/u.test(text) ? escapes : text.toLowerCase();
      expect(normaliseLabel('path', `/${escapes}`)).toBe(`/${expected}`);
    }
  }
});
