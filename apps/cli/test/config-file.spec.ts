import { ConfigFile } from '../src/config/config-file';
import { describeChange } from '../src/config/diff';
import { fillWebhookUrls } from '../src/config/webhook-urls';

// It is only for tables, and Jest cannot load it.
jest.mock('string-width', () => jest.fn());

const read = (text: string | Buffer) => new ConfigFile('weir.yaml', Buffer.from(text)).read();
const CLEAN = 'plans:\n  - externalId: pro\n    name: Zürich\n';

it.each([
  ['YAML', CLEAN],
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['markers and comments', `# Prices\n---\n${CLEAN}...\n`],
  ['empty documents', `---\n---\n${CLEAN}---\n`],
  ['an x- section', 'x-a: &a { name: Zürich }\nx-b: 007\nplans: [{ <<: *a, externalId: pro }]'],
  ['a merge', 'plans:\n  - <<: { name: Zürich }\n    externalId: pro'],
  ['JSON with tabs', '{\n\t"plans": [{"externalId":"pro","name":"Z\\u00fcrich"}]\n}'],
])('reads the same plan from %s', (_, text) => {
  expect(read(text)).toEqual({ plans: [{ externalId: 'pro', name: 'Zürich' }] });
});

it('keeps a pattern as it is written, also through an alias', () => {
  const patterns = ['+4915', '2.0', '007', '1e3', '0x1F', '12345678901234567890', 'true', '7'];
  const text = `x-a: &a [${patterns}]\nx-n: &n 1e3\nlimit: { amount: *n, when: { a: *a }, unless: { b: *n } }`;
  expect(read(text)).toEqual({
    limit: { amount: 1000, when: { a: patterns }, unless: { b: '1e3' } },
  });
});

it("keeps metadata's names and plain values, and JSON's numbers", () => {
  const metadata = { '3.10': 2.5, when: { on: true, n: 7 }, at: '2027-03-04 00:00:00Z' };
  const text = 'metadata: { 3.10: 2.5, when: { on: true, n: 7 }, at: 2027-03-04 00:00:00Z }';
  expect(read(text)).toEqual({ metadata });
  expect(read('{"metadata": {"price": 1.50}}')).toEqual({ metadata: { price: 1.5 } });
});

it.each([
  ['2027-03-04 00:00:00Z', '2027-03-04T00:00:00Z'],
  ['2027-03-04 00:00:00.000000000 Z', '2027-03-04T00:00:00.000000000Z'],
  ['2027-03-04t9:30:00 -5', '2027-03-04T09:30:00-05:00'],
  ['2027-03-04 09:30 +0530', '2027-03-04T09:30:00+05:30'],
  ['2027-03-04 00:00:00', '2027-03-04T00:00:00'],
])('reads the time %s', (written, at) => {
  expect(read(`nextPlan:\n  at: ${written}`)).toEqual({ nextPlan: { at } });
});

const nested = (level: number) => `a${level}: &a${level} [${Array(9).fill(`*a${level - 1}`)}]`;

it.each<[string | Buffer, string]>([
  ['# Nothing\n', 'weir.yaml: It has no "plans" or "tenants"'],
  [Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), 'not UTF-8'],
  [`${CLEAN}    name: Again`, 'weir.yaml:4:5: Map keys must be unique'],
  [`${CLEAN}\tlimits: []`, 'weir.yaml:4:1: Tabs are not allowed'],
  [`${CLEAN}---\n${CLEAN}`, 'weir.yaml:4:1: A file has one document'],
  [`name:\u00a0a\n${CLEAN}`, 'weir.yaml:1:1: Expected a name, a colon and a plain space'],
  ['name: !env NAME', 'weir.yaml:1:7: Unresolved tag'],
  ['when: { path: *.json }', 'weir.yaml:1:15: No anchor is named ".json"'],
  ['limits: .inf', 'weir.yaml:1:9: A number must be finite'],
  ['user: 007', '007 would lose its leading zero'],
  ['amount: 5.000', '5.000 is read as 5'],
  ['metadata: { python: [3.10] }', 'weir.yaml:1:22: 3.10 is read as 3.1. Put it in quotes'],
  ['metadata: { phone: +4915 }', '+4915 is read as 4915'],
  ['['.repeat(2 ** 22), 'nested too deeply'],
  [']'.repeat(2 ** 22), 'weir.yaml:1:1: Unexpected'],
  [`keys: [${'a,'.repeat(2 ** 21)}]`, 'weir.yaml:1:7: It has more than 20,000 items'],
  [`keys:\n${'- a\n'.repeat(2 ** 20)}`, 'more than 20,000 items'],
  ['a: b\n'.repeat(2 ** 20), 'more than 5,000 fields'],
  [`keys: [${','.repeat(2 ** 22)}`, 'signs with no value'],
  ['---\n'.repeat(2 ** 20), 'signs with no value'],
  [`name: ${'&a '.repeat(2 ** 20)}`, 'signs with no value'],
  ['#\n'.repeat(2 ** 20), 'more than 1,000,000 names, values and comments'],
  ['id: 1234567890123456789', 'too many digits'],
  [[`a0: &a0 ${'x'.repeat(9999)}`, ...[1, 2, 3, 4].map(nested)].join('\n'), 'too large'],
])('refuses bad file %# by its cause', (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});

it('refuses a URL in the file, without repeating it', () => {
  const url = 'https://example.com/hidden';
  const faults = fillWebhookUrls({ webhooks: [{ url }, { urlEnv: url }, null] });
  expect(faults.map(({ path }) => path)).toEqual(['webhooks.0.url', 'webhooks.1.urlEnv']);
  expect(JSON.stringify(faults)).not.toContain('hidden');
});

it("shows overrides' changes one by one", () => {
  const of = (user: string, amount: number, fields = {}) => ({
    when: { user: [user] },
    amount,
    ...fields,
  });
  const entry = (...overrides: object[]) => ({ limits: [{ name: 'each', overrides }] });
  const text = describeChange({
    ...{ action: 'update', type: 'plan', externalId: 'pro', warnings: [] },
    before: entry(of('ann', 1), of('bob', 2), of('cy', 3), of('di', 4)),
    after: entry(of('eve', 9, { until: 'then' }), of('ann', 1), of('di', 4), of('bob', 5)),
  });
  expect(text.split('\n    ').slice(1)).toEqual([
    '~ limits.each.overrides { user: [bob] }.amount: 2 → 5',
    '- limits.each.overrides { user: [cy] }: { amount: 3 }',
    '+ limits.each.overrides { user: [eve] }: { amount: 9, until: then }',
    '~ order of limits.each.overrides: { user: [ann] }, { user: [di] }, { user: [bob] }',
  ]);
});
