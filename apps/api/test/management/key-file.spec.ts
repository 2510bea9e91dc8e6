import { MAX_IMPORT_ROWS } from '@weir/contracts';
import { createHash } from 'node:crypto';
import { readKeyFile } from '../../src/manage/keys/import/key-file';

const [ONE, TWO] = ['sk_live_0123456789abcdefghij', 'legacy-secret-two'];
const NOW = '2027-01-15T12:00:00.000Z';
const hashOf = (secret: string, encoding: 'hex' | 'base64' | 'base64url' = 'hex') =>
  createHash('sha256').update(secret).digest(encoding);

function read(file: string | Buffer | object) {
  const isCsv = typeof file === 'string' || Buffer.isBuffer(file);
  const bytes = Buffer.from(isCsv ? (file as string) : JSON.stringify(file));
  return readKeyFile({ format: isCsv ? 'csv' : 'json', bytes, nowMs: Date.parse(NOW) });
}

describe('the same two keys', () => {
  it.each<[string, string | object]>([
    ['clean', `name,key,enabled\nZürich,${ONE},true\n"Maps, old",${TWO},false\n`],
    ['BOM and CRLF', `\ufeffname,key,enabled\r\nZürich,${ONE},1\r\n"Maps, old",${TWO},0`],
    ['CR only', `name,key,enabled\rZürich,${ONE},yes\r"Maps, old",${TWO},no\r`],
    ['semicolons', `sep=;\nname;key;enabled\nZürich;${ONE};TRUE\nMaps, old;${TWO};FALSE\n`],
    ['tabs', `name\tkey\tenabled\nZürich\t${ONE}\t\nMaps, old\t${TWO}\tf\n`],
    [
      'other headers',
      ` Status , API Key ,NAME\nactive, ${ONE} ,Zürich\nDisabled,${TWO},"Maps, old"`,
    ],
    [
      'a title, blank rows and a repeated header',
      `Keys for "Prod, EU\n,,\nname,key,blocked,\n\nZürich,${ONE},,\n,,,\nname,key,blocked,\n"Maps, old",${TWO},t,\n\n`,
    ],
    [
      'AWS',
      `Enabled,UsageplanIds,Name,key\ntrue,'a1,b2',Zürich,${ONE}\nFALSE,"a1,b2","Maps, old",${TWO}`,
    ],
    [
      'LiteLLM',
      `token,key_name,key_alias,blocked\n${hashOf(ONE)},sk-...ghij,Zürich,\n${hashOf(TWO).toUpperCase()},sk-...-two,"Maps, old",t`,
    ],
    [
      'Unkey',
      [
        { name: 'Zürich', hash: hashOf(ONE, 'base64'), enabled: true, expires: null },
        { name: 'Maps, old', hash: hashOf(TWO, 'base64url'), enabled: false },
      ],
    ],
    [
      "AWS's JSON",
      {
        items: [
          { name: 'Zürich', value: ONE, enabled: true },
          { name: 'Maps, old', value: TWO, enabled: false },
        ],
      },
    ],
  ])('are read from %s', (_, file) => {
    expect(read(file)).toMatchObject({
      errors: [],
      rowCount: 2,
      keys: [
        { name: 'Zürich', sha256: hashOf(ONE), status: 'active', expiresAt: null },
        { name: 'Maps, old', sha256: hashOf(TWO), status: 'disabled', expiresAt: null },
      ],
    });
  });
});

it("reads Kong's consumers, tags and time to live", () => {
  const data = [{ id: 'k', key: ONE, consumer: { id: 'c-1' }, tags: ['eu'], ttl: 60 }];
  expect(read({ data, next: null })).toMatchObject({
    keys: [{ name: 'c-1', metadata: { tags: ['eu'] }, expiresAt: '2027-01-15T12:01:00.000Z' }],
    ignoredColumns: ['id'],
    warnings: [],
  });
});

it('keeps every digit of a long integer in metadata', () => {
  const { keys } = read(`name,key,metadata\nA,${ONE},"{""id"":1234567890123456789}"`);
  expect(keys).toMatchObject([{ metadata: { id: '1234567890123456789' } }]);
});

it('reads scopes and metadata, and hints at no more than a quarter of a secret', () => {
  const { keys } = read(`name,key,scopes,metadata\nA,12345678,read write,"{""a"":1}"`);
  expect(keys).toMatchObject([{ hint: '1…8', scopes: ['read', 'write'], metadata: { a: 1 } }]);
});

it.each([
  ['2027-03-01T10:00:00+01:00', '2027-03-01T09:00:00.000Z'],
  ['2027-03-01 10:00:00.5+01', '2027-03-01T09:00:00.500Z'],
  ['2027-03-01 10:00', '2027-03-01T10:00:00.000Z'],
  ['2027-03-01', '2027-03-01T00:00:00.000Z'],
  ['2027/03/01', '2027-03-01T00:00:00.000Z'],
  ['1800000000', '2027-01-15T08:00:00.000Z'],
  ['1800000000001', '2027-01-15T08:00:00.001Z'],
  ['1800000000.0', '2027-01-15T08:00:00.000Z'],
  ['2027-3-1 9:00:00 +0000 UTC', '2027-03-01T09:00:00.000Z'],
  ['NULL', null],
  ['1-Mar-2027', '2027-03-01T00:00:00.000Z'],
  ['"March 1, 2027 09:00"', '2027-03-01T09:00:00.000Z'],
  ['infinity', null],
  ['9999-12-31 23:59:59', null],
])('reads the expiry %s', (cell, expiresAt) => {
  expect(read(`name,key,expires\nA,${ONE},${cell}`).keys).toMatchObject([{ expiresAt }]);
});

it.each([
  ['active', ['N/A', 'None', '-', '0', 'FALSE', '0000-00-00 00:00:00', '0001-01-01T00:00:00Z']],
  ['revoked', ['2026-12-01 10:00:00+00', '1790000000000', 'true', '3/4/2026 10:00', '31.12.2026']],
])('reads a key as %s by what revoked_at holds', (status, cells) => {
  const statusBy = (cell) => read(`name,key,revoked_at\nA,${ONE},${cell}`).keys[0]?.status;
  expect(cells.map(statusBy)).toEqual(cells.map(() => status));
});

it.each([
  ['{read,write}', ['read', 'write']],
  ['{"read, all","a\\"b",write}', ['read, all', 'a"b', 'write']],
  ['{}', []],
  ["['read', 'write']", ['read', 'write']],
  ['["read","write"]', ['read', 'write']],
  ['read; write;', ['read', 'write']],
  ['users/{id}:read', ['users/{id}:read']],
])('reads the scopes %s', (cell, scopes) => {
  const { keys } = read(`name,key,scopes\nA,${ONE},"${cell.replaceAll('"', '""')}"`);
  expect(keys).toMatchObject([{ scopes }]);
});

it.each(['\\x', '0x', 'sha256:'])('reads a hash after %s', (prefix) => {
  expect(read(`name,hash\nA,${prefix}${hashOf(ONE)}`).keys).toMatchObject([
    { sha256: hashOf(ONE) },
  ]);
});

it('takes the secret from whichever column has it', () => {
  const { keys } = read(`name,key,secret\nA,,${ONE}\nB,${TWO},${TWO}`);
  expect(keys.map((key) => key.sha256)).toEqual([hashOf(ONE), hashOf(TWO)]);
});

it("reads Unkey's deleted and nameless keys, and warns if deletions are left out", () => {
  const row = { name: null, hash: hashOf(ONE, 'base64'), enabled: true };
  expect(read([{ ...row, deleted_at_m: 1790000000000 }])).toMatchObject({
    keys: [{ name: `sha256:${hashOf(ONE).slice(0, 8)}`, status: 'revoked' }],
    warnings: [],
  });
  expect(read([{ ...row, start: 'sk_l' }])).toMatchObject({
    keys: [{ name: 'sk_l' }],
    warnings: [expect.stringContaining('deleted_at_m')],
  });
});

it.each([{ next: '/key-auths?offset=a' }, { position: 'a' }, { pagination: { hasMore: true } }])(
  'warns that a page with %j is not the whole list',
  (more) => {
    const { warnings } = read({ data: [{ name: 'A', key: ONE }], ...more });
    expect(warnings).toEqual([expect.stringContaining('one page')]);
  },
);

it('counts the rows before it reads any', () => {
  const tooMany = [{ message: expect.stringContaining(`more than ${MAX_IMPORT_ROWS} keys`) }];
  expect(read(`name,key\n${'A,short\n'.repeat(MAX_IMPORT_ROWS + 1)}`).errors).toMatchObject(
    tooMany,
  );
  expect(read(Array(MAX_IMPORT_ROWS + 1).fill({})).errors).toMatchObject(tooMany);
  const atLimit = `name,key\n${'"A\nB",short\n,\nname,key\n'.repeat(MAX_IMPORT_ROWS)}`;
  expect(read(atLimit).errors[0].message).toMatch(/^Row 2/);
});

it('takes the strictest of what a row says', () => {
  const { keys } = read(`name,key,enabled,deleted_at\nA,${ONE},true,2026-01-01`);
  expect(keys).toMatchObject([{ status: 'revoked' }]);
});

it.each([
  ['banned', 'true', 'disabled'],
  ['Is Locked', 'yes', 'disabled'],
  ['expired', '1', 'disabled'],
  ['is_valid', 'false', 'disabled'],
  ['key_status', 'Banned', 'disabled'],
  ['deactivatedAt', '2026-01-01', 'disabled'],
  ['revoked_date', '2026-01-01', 'revoked'],
  ['Date deleted', '2026-01-01', 'revoked'],
  ['revocation_time', '1790000000', 'revoked'],
  ['revoked_date', '', 'active'],
  ['revoked_by', 'NULL', 'active'],
  ['is_compromised', 'false', 'active'],
  ['account_status', 'Active', 'active'],
  ['last_active', '2026-01-01', 'active'],
  ['rateLimitEnabled', 'false', 'active'],
  ['revoked_by,revoked', 'ops,true', 'revoked'],
])('reads a key whose %s is "%s" as %s', (header, cell, status) => {
  expect(read(`name,key,${header}\nA,${ONE},${cell}`).keys).toMatchObject([{ status }]);
});

it.each([
  ['Revoked By', 'ops'],
  ['is_compromised', 'true'],
  ['cancelled_on', '2026-01-01'],
  ['account_status', 'closed'],
  ['user_enabled', 'false'],
  ['end_date', '2026-01-01'],
  ['expires_in_days', '30'],
  ['lifecycle', 'revoked'],
])('refuses a key whose %s is %s, by that name', (header, cell) => {
  expect(read(`name,key,${header}\nA,${ONE},${cell}`).errors).toMatchObject([
    { message: expect.stringContaining(`Row 2: "${header}" may say that the key must not work`) },
  ]);
});

it('counts an exact repeat as a row, but not as a key', () => {
  const { keys, rowCount } = read(`name,key,sha256\nA,${ONE},\nA,,${hashOf(ONE)}`);
  expect([keys.length, rowCount]).toEqual([1, 2]);
});

it.each<[string | Buffer | object, RegExp]>([
  ['', /is empty/],
  [`A,${ONE}`, /is a header with "name"/],
  [`name,token\nA,${ONE}`, /is a header with "name"/],
  [Buffer.from(`name,key\nZürich,${ONE}`, 'latin1'), /not UTF-8/],
  [Buffer.from(`\ufeffname,key\nA,${ONE}`, 'utf16le'), /not UTF-8/],
  [`name,key,Key\nA,${ONE},${TWO}`, /^Row 1: two columns/],
  [`Title\n\nname,key\n\n"A\nB",${TWO}\nC,short`, /^Row 6: the key must have/],
  [`name,key\nA,`, /^Row 2: it has neither/],
  [`name,key\nA\0,${ONE}`, /^Row 2: name: Must not contain NUL/],
  [`name,key\nMaps, old,${ONE}`, /^Row 2: it has more cells/],
  [`name,key,enabled\nA,${ONE}`, /^Row 2: it ends before the "enabled"/],
  [`name,key\nA,${TWO}\n\n"B,${ONE}\n`, /^Row 4: a quote/],
  [`name,key\nA,${ONE}\nTotal,1`, /^Row 3: the key must have 8/],
  [`name,key\nA,1.23457E+31`, /^Row 2: a spreadsheet/],
  [`name,key\nA,sk-...a1b2c3`, /^Row 2: the key is masked/],
  [`name,key,enabled\nA,${ONE},FALSCH`, /^Row 2: "enabled" must be true or false/],
  [`name,key,expires\nA,${ONE},01/02/2027`, /^Row 2: "expires" must have the year first/],
  [`name,key,expires\nA,${ONE},2027-02-30`, /^Row 2: .*February 2027 has days 1 to 28/],
  [`name,key,expires\nA,${ONE},2027-02-03 25:00`, /^Row 2: .*not a real time of day/],
  [`name,key,expires\nA,${ONE},2027-02-03 09:00 EST`, /^Row 2: .*with an offset/],
  [`name,key,expires\nA,${ONE},46400`, /^Row 2: .*not Unix seconds/],
  [`name,key,expires\nA,${ONE},1.8E+12`, /^Row 2: .*rounded by a spreadsheet/],
  [`name,key,ttl\nA,${ONE},1800000000`, /^Row 2: .*Unix time/],
  [`name,key,revoked_at\nA,${ONE},pending`, /^Row 2: "revoked_at" must be empty or a time/],
  [`name,key,revoked_at\nA,${ONE},#N/A`, /^Row 2: .*spreadsheet's error/],
  [`name,key,revoked_at\nA,${ONE},1970-01-01 00:00:00`, /^Row 2: .*may stand for no time/],
  [`name,key,revoked_at\nA,${ONE},01/02/2027`, /^Row 2: .*year first/],
  [`name,key,disabled_at\nA,${ONE},2028-01-01`, /^Row 2: .*in the future/],
  [`name,key\nA,'${ONE}`, /^Row 2: the key starts with '/],
  [`name,key\nA,b'${ONE}'`, /^Row 2: the key is wrapped in quotes/],
  [`name,key\nA,"=""${ONE}"""`, /^Row 2: the key is wrapped in quotes/],
  [`name,key\nA,12345678901234500000`, /^Row 2: a spreadsheet/],
  [`name,key\nA,[REDACTED]`, /^Row 2: the key is masked/],
  [`name,key\nA,$2b$10$abcdefghijklmnop`, /^Row 2: the key is a salted hash/],
  [`name,key,secret\nA,${ONE},${TWO}`, /^Row 2: "key" and "secret" differ/],
  [`name,hash\nA,${hashOf('')}`, /^Row 2: the hash is that of an empty key/],
  [`name,key,scopes,tags\nA,${ONE},{read,write}`, /^Row 2: "scopes" must be a list/],
  [`name,key,scopes\nA,${ONE},read|write`, /^Row 2: "scopes" must be a list/],
  [`name,key,scopes\nA,${ONE},"{""a"":true}"`, /^Row 2: "scopes" must be a list/],
  [`name,key,scopes\nA,${ONE},read all;write`, /^Row 2: "scopes" has spaces/],
  [`name,key,scopes\nA,${ONE},N/A`, /^Row 2: "scopes" holds a word for nothing/],
  [`name,key,enabled\nA,${ONE},true\nA,${ONE},false`, /^Row 3: row 2 has the same key/],
  [`name,key,sha256\nA,${ONE},${hashOf(TWO)}`, /^Row 2: the hash is not that of the key/],
  [`name,sha256\nA,${ONE}`, /^Row 2: the hash must be a SHA-256/],
  [`name,key_hash\nA,1a2b3c4d`, /^Row 2: .*murmur.*Tyk/],
  [{ keys: ['1a2b3c4d1a2b3c4d'] }, /^Row 1: .*murmur.*Tyk/],
  [[{ name: 'A', key: ONE, limits: [] }], /^Row 1: "limits" cannot be set by row/],
  [
    [{ name: 'A', key: ONE, metadata: { logging: [{ callback_vars: { secret: TWO } }] } }],
    /^Row 1: .*logging credentials/,
  ],
  [[{ name: 'A', key: 1234567890 }], /^Row 1: "key" must be text/],
  [`name,key${',note'.repeat(199)}`, /^Row 1: it has more than 200 columns/],
  [`name,key\n${'['.repeat(2_000_001)}`, /more than 2000000 opening brackets/],
  [[ONE], /^Row 1: it must be an object/],
  [{ name: 'A', key: ONE }, /must be a list/],
])('refuses bad file %# by its cause, quoting no secret', (file, cause) => {
  const { errors } = read(file);
  expect(errors).toMatchObject([{ message: expect.stringMatching(cause) }]);
  expect(JSON.stringify(errors)).not.toMatch(/0123456789|secret-two/);
});

it('names the line of broken JSON without quoting it', () => {
  const bytes = Buffer.from(`[\n{"name": "A" "key": "${ONE}"}]`);
  const { errors } = readKeyFile({ format: 'json', bytes, nowMs: 0 });
  expect(errors).toMatchObject([{ message: expect.stringMatching(/not valid JSON at line 2\./) }]);
  expect(errors[0].message).not.toContain('sk_');
});

it('stops at twenty errors', () => {
  expect(read(`name,key\n${'A,short\n'.repeat(MAX_IMPORT_ROWS)}`).errors).toHaveLength(20);
});
