import fc from 'fast-check';
import { conditionSchema, meets, normaliseLabel, valueMatching } from '../src';

it.each([
  ['ip', '203.0.113.9:443', '203.0.113.9'],
  ['ip', '::FFFF:cb00:7109', '203.0.113.9'],
  ['ip', '[2001:DB8:1:2:3::4]:443', '2001:db8:1:2::/64'],
  ['ip', 'fe80::1%eth0', 'fe80::/64'],
  ['ip', '2001:0db8:0:0::/64', '2001:db8::/64'],
  ['ip', '64:ff9b::cb00:7109', '203.0.113.9'],
  ['ip', '[64:FF9B:1::203.0.113.9]:443', '64:ff9b:1::cb00:7109'],
  ['ip', '12345', '12345'],
  ['ip', 'Unknown', 'Unknown'],
  ['path', '/API//v1/./x/../Users/?a=/b#c', '/api/v1/users'],
  ['path', '/%41pi/%2e%2E/login', '/login'],
  ['path', '/a%2Fb%3f%00', '/a%2fb%3f%00'],
  ['path', '/caf%C3%89', '/café'],
  ['path', '/%ff%41/100%', '/%ffa/100%25'],
  ['path', '/a%2Fb/../../c/d/..', '/a%2fb/../../c'],
  ['path', '/../..', '/'],
  ['user', '/A//b', '/A//b'],
])('normalises the %s %s to %s', (name, given, normal) => {
  expect(normaliseLabel(name, given)).toBe(normal);
});

it('leaves a normalised value as it is', () => {
  const piece = fc.constantFrom(
    ...'/ . % 2 5 f 4 1 e c3 a9 ? : [ ] A :: /64 ffff ; 64:ff9b'.split(' '),
  );
  const value = fc.array(piece, { minLength: 1, maxLength: 12 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(fc.constantFrom('ip', 'path'), value, (name, given) => {
      const normal = normaliseLabel(name, given);
      expect(normaliseLabel(name, normal)).toBe(normal);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it.each([
  [{ path: '/API/*' }, { path: '/api/x' }, true],
  [{ path: '/api/*' }, { path: '/api' }, true],
  [{ path: '/api/*' }, { path: '/apiary' }, false],
  [{ ip: '2001:db8::1' }, { ip: '2001:db8::/64' }, true],
  [{ user: [7, 'a*b'] }, { user: '7' }, true],
  [{ user: 'a*b' }, { user: 'axb' }, true],
  [{ user: 'a[*]b' }, { user: 'axb' }, false],
  [{ user: 'a[*]b' }, { user: 'a*b' }, true],
  [{ user: '[[*]]*' }, { user: '[*]x' }, true],
  [{ user: 'ab*ba' }, { user: 'aba' }, false],
  [{ path: '/shops/*/export' }, { path: '/shops/7/export' }, true],
  [{ path: '/shops/*/export' }, { path: '/shops/7/exports' }, false],
  [{ host: '*.shop.example' }, { host: 'a.shop.example' }, true],
  [{ host: '*.shop.example' }, { host: 'shop.example' }, false],
  [{ ip: '10.1.2.3/12' }, { ip: '10.15.255.255' }, true],
  [{ ip: '10.0.0.0/12' }, { ip: '10.16.0.0' }, false],
  [{ ip: '0.0.0.0/0' }, { ip: '2001:db8::/64' }, false],
  [{ ip: '0.0.0.0/0' }, { ip: '12345' }, false],
  [{ ip: '2001:DB8::/32' }, { ip: '2001:db8:1:2::/64' }, true],
  [{ ip: '2001:db8::/48' }, { ip: '2001:db8:1:2::/64' }, false],
  [{ ip: '2001:db8:*' }, { ip: '2001:db8:1:2::/64' }, true],
  [{ net: '10.0.0.0/8' }, { net: '10.0.0.1' }, false],
  [{ constructor: '*' }, {}, false],
])('has %j meet %j: %s', (condition, labels, expected) => {
  expect(meets(labels, conditionSchema.parse(condition))).toBe(expected);
});

it('matches stars as a regular expression would', () => {
  const text = (...letters: string[]) =>
    fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 7 });
  fc.assert(
    fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, user) => {
      const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(user);
      expect(meets({ user }, { user: [pattern] })).toBe(expected);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it.each([
  ['ip', '2001:DB8:*'],
  ['ip', '2001:0db8:*'],
  ['ip', '2001:db8:1:2:3:*'],
  ['ip', '2001:db8::1/128'],
  ['ip', '64:ff9b::/64'],
  ['ip', '::ffff:10.0.0.0/104'],
  ['ip', '10.0.0.0/33'],
  ['ip', '10.0.0/24'],
  ['ip', '10.0.0.256'],
  ['ip', '10.0.0.1.*'],
  ['ip', '010.0.*'],
  ['ip', '10.0.0.1-10.0.0.9'],
  ['ip', '10.0.0.0/255.0.0.0'],
  ['path', '/search?q=*'],
])('refuses the %s pattern %s, which cannot match', (name, pattern) => {
  const { error } = conditionSchema.safeParse({ [name]: pattern });
  expect(error?.issues).toMatchObject([
    { path: [name], message: expect.stringMatching(/never match|IPv4 clients/) },
  ]);
});

it.each([
  ...'* 203.0.113.* 10.* 10.*.0.1 192.168.1* 10.0.0.0/8 ::/0 ::1 2001:db8:* 2001:db8:1:2:* 2001:db8::* fe80:* 64:ff9b:1::5 unknown'
    .split(' ')
    .map((pattern) => ['ip', pattern]),
  ['path', '/shops/*/Export/'],
  ['user', 'a[*]*'],
])('takes the %s pattern %s, again as stored, and has a value for it', (name, pattern) => {
  const condition = conditionSchema.parse({ [name]: pattern });
  expect(conditionSchema.parse(condition)).toEqual(condition);
  const value = normaliseLabel(name, valueMatching(name, condition[name][0]));
  expect(meets({ [name]: value }, condition)).toBe(true);
});

it.each([
  ['/auth/sign-in', '/auth%2Fsign-in', false],
  ['/auth/sign-in', '/auth%5Csign-in', false],
  ['/auth/sign-in', '/auth;a=1/sign-in;b=2', false],
  ['/auth/sign-in', '/auth/sign-in;a/b', false],
  ['/auth/sign-in', '/auth/x/..;/sign-in', false],
  ['/auth/sign-in', '/auth/x/.;/../sign-in', false],
  ['/auth/sign-in', '/auth%2Fsign-in%2Fx/..', false],
  ['/public/*', '/admin%2F..%2Fpublic/a', false],
  ['/public/*', '/public/..%2Fadmin', false],
  ['*.png', '/admin;.png', false],
  ['/public/*', '/public/a%2Fb;c', true],
  ['/a%2Fb', '/a%2fb', true],
])('%s limits %s, and exempts it: %s', (pattern, path, isExempt) => {
  const condition = conditionSchema.parse({ path: pattern });
  const labels = { path: normaliseLabel('path', path) };
  expect([meets(labels, condition), meets(labels, condition, 'every')]).toEqual([true, isExempt]);
});
