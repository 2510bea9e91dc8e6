import { deadOverrides, limitSchema } from '@weir/contracts';

const NOW_MS = Date.parse('2027-01-10T00:00:00Z');
const [PAST, SOON, LATER] = ['10', '11', '12'].map((day) => `2027-01-${day}T00:00:00Z`);
const user = (patterns: string | string[], until?: string) => ({ when: { user: patterns }, until });
const ip = (range: string) => ({ when: { ip: range } });

it.each<[string, object[], string[], object?]>([
  ['the narrow one first', [user('ab'), user('a*')], []],
  ['the wide one first', [user('a*'), user('ab')], ['1.when']],
  ['a repeat', [user('a'), user('a')], ['1.when']],
  ['a narrower wildcard', [user('a*'), user('ab*c')], ['1.when']],
  ['wildcards that only overlap', [user('a*z'), user('a*')], []],
  ['a plain star', [user('a[*]'), user('a*')], []],
  ['two that share its values', [user('a'), user('b'), user(['a', 'b'])], ['2.when']],
  ['one value left', [user('a'), user(['a', 'b'])], []],
  ['a raise before its lasting figure', [user('a', SOON), user('a')], []],
  ['a raise after it', [user('a'), user('a', SOON)], ['1.when']],
  ['steps down', [user('a', SOON), user('a', LATER)], []],
  ['a time that has passed', [user('a', PAST)], ['0.until']],
  [
    'a range in a range',
    [ip('10.0.0.0/8'), ip('10.1.0.0/16'), ip('10.2.3.4')],
    ['1.when', '2.when'],
  ],
  ['a range around a range', [ip('10.1.0.0/16'), ip('10.0.0.0/8')], []],
  ['more labels after fewer', [user('a'), { when: { user: 'a', ip: '10.0.0.1' } }], ['1.when']],
  ['fewer labels after more', [{ when: { user: 'a', ip: '10.0.0.1' } }, user('a')], []],
  [
    "outside the limit's when",
    [user('b'), user('a1'), user('*')],
    ['0.when'],
    { when: { user: 'a*' } },
  ],
  [
    "inside the limit's unless",
    [user('bot1'), user('b*')],
    ['0.when'],
    { unless: { user: 'bot*' } },
  ],
  ['an unless of two labels', [user('bot')], [], { unless: { user: 'bot', model: 'm' } }],
])('finds the overrides that can never match: %s', (_, overrides, expected, fields = {}) => {
  const limit = limitSchema.parse({
    ...{ name: 'each', kind: 'budget', amount: 1, period: 'day', per: ['user', 'ip'], ...fields },
    overrides: overrides.map((override) => ({ ...override, amount: 2 })),
  });
  const found = [...deadOverrides(limit, NOW_MS)]
    .filter(Boolean)
    .map(({ index, field }) => `${index}.${field}`);
  expect(found).toEqual(expected);
});
