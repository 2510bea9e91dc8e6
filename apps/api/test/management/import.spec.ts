import { MAX_IMPORT_BYTES, MAX_IMPORT_ROWS } from '@weir/contracts';
import { startChild } from '@weir/testing/child';
import { budget } from '@weir/testing/limits';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { WEIR_BIN } from '@weir/testing/weir-process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { KeyImport } from '../../src/manage/keys/import/key-import.service';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
let tenantId: string;

beforeAll(async () => {
  weir = await startWeir();
});
beforeEach(async () => {
  tenantId = (await weir.api.create('/v1/tenants', { name: 'Search team' })).id;
});
afterAll(() => weir.stop());

const csvOf = (count: number) =>
  ['name,key', ...Array.from({ length: count }, (_, n) => `Key ${n},${randomUUID()}`)].join('\n');
const send = (csv: string, query = '') =>
  weir.api.post(`/v1/keys/import?tenantId=${tenantId}${query}`).type('text/csv').send(csv);
const keys = async () => (await weir.api.get(`/v1/keys?tenantId=${tenantId}`)).body.items;
const check = async (key: string) => (await weir.api.post('/v1/check', { key })).body.code;

it('takes a file of unstated length whole, in batches of bounded length', async () => {
  const metadata = { note: 'é'.repeat(1000) };
  const rows = Array.from({ length: 1200 }, (_, at) => ({
    name: `Clé ${at}`,
    key: randomUUID(),
    metadata,
  }));
  const prepare = jest.spyOn(weir.app.get(KeyImport) as never, 'prepare');
  const response = await fetch(`${weir.url}/v1/keys/import?tenantId=${tenantId}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
    body: new Blob([JSON.stringify(rows)]).stream(),
    duplex: 'half',
  } as RequestInit);
  expect(await response.json()).toMatchObject({ imported: 1200, skipped: 0 });
  expect((await prepare.mock.results[0].value).batches).toHaveLength(3);
  prepare.mockRestore();
  const { body } = await weir.api.post('/v1/check', { key: rows.at(-1).key }).expect(200);
  expect(body.metadata).toEqual(metadata);
});

it('enforces imported keys at once, even those that were just refused as unknown', async () => {
  const plan = await weir.api.create('/v1/plans', { name: 'One call', limits: [budget(1)] });
  expect(await check('old-secret-1')).toBe('key_unknown');
  const csv = 'Name,Key,Enabled,Notes\nOn,old-secret-1,true,\nOff,old-secret-2,false,';
  const { body } = await send(csv, `&planId=${plan.id}`).expect(200);
  expect(body).toEqual({ imported: 2, skipped: 0, dryRun: false, ignoredColumns: ['notes'] });
  expect(await check('old-secret-1')).toBe('ok');
  expect(await check('old-secret-1')).toBe('budget_exhausted');
  expect(await check('old-secret-2')).toBe('key_disabled');

  const events = await weir.api.get(`/v1/audit-events?tenantId=${tenantId}`);
  expect(events.body.items[0]).toMatchObject({ action: 'keys.imported', after: { imported: 2 } });
  expect(events.text).not.toContain('old-secret');
});

it('writes nothing in a dry run, and adds nothing the second time', async () => {
  const csv = csvOf(3);
  expect((await send(csv, '&dryRun=true')).body).toEqual({ imported: 3, skipped: 0, dryRun: true });
  expect(await keys()).toEqual([]);
  const answers = await Promise.all([send(csv), send(csv)]);
  expect(answers.map(({ body }) => body.imported).sort()).toEqual([0, 3]);
  expect((await keys()).map((key) => key.name)).toEqual(['Key 2', 'Key 1', 'Key 0']);
});

it('names the rows that stop a key which is already active in Weir', async () => {
  const [header, ...rows] = csvOf(3).split('\n');
  const withBans = (...bans: boolean[]) =>
    [`${header},banned`, ...rows.map((row, at) => `${row},${bans[at]}`)].join('\n');
  await send(withBans(true, false, false)).expect(200);
  expect((await send(withBans(true, true, false))).body).toMatchObject({
    skipped: 3,
    warnings: [expect.stringContaining('stay active: row 3.')],
  });
});

it('revives no secret that was revoked or rotated away', async () => {
  const csv = csvOf(2);
  await send(csv);
  const [first, second] = await keys();
  await weir.api.post(`/v1/keys/${first.id}/revoke`);
  await weir.api.post(`/v1/keys/${second.id}/rotate`);
  expect((await send(csv)).body).toMatchObject({ imported: 0, skipped: 2 });
});

it("imports none of many rows if the last is bad, or another tenant's", async () => {
  const other = await weir.api.createKey();
  const csv = csvOf(5001);
  const bad = await send(`${csv}\nLast,short`).expect(400);
  expect(bad.body.errors).toMatchObject([{ path: 'rows.5003.key' }]);
  const taken = await send(`${csv}\nLast,${other.secret}`).expect(400);
  expect(taken.body.detail).toBe(
    'Nothing was imported. Row 5003: this secret is already in use outside the tenant.',
  );
  expect(await keys()).toEqual([]);
  expect((await send(csv)).body.imported).toBe(5001);
});

it('takes JSON, and refuses other types, unknown plans and too many rows', async () => {
  const target = `/v1/keys/import?tenantId=${tenantId}`;
  const rows = [{ name: 'A', key: randomUUID(), scopes: ['read'], expiresAt: '2030-01-01' }];
  await weir.api.post(target, rows).expect(200);
  expect(await keys()).toMatchObject([{ scopes: ['read'], expiresAt: '2030-01-01T00:00:00.000Z' }]);
  const page = await weir.api.post(target, { data: rows, next: '/key-auths?offset=a' });
  expect(page.body.warnings).toEqual([expect.stringContaining('one page')]);
  await weir.api.post(target).type('form').send('a=b').expect(415);
  expect((await send(csvOf(1), '&planId=plan_x')).body.errors).toMatchObject([{ path: 'planId' }]);
  const tooMany = await send(`name,key\n${'A,same-secret\n'.repeat(MAX_IMPORT_ROWS + 1)}`);
  expect(tooMany.body.detail).toContain(`more than ${MAX_IMPORT_ROWS} keys`);
});

it.each([
  [401, 'wt_wrong', MAX_IMPORT_BYTES],
  [413, ADMIN_TOKEN, MAX_IMPORT_BYTES + 1],
])('answers %i before any of the body is sent', async (status, token, length) => {
  const request = http.request(`${weir.url}/v1/keys/import?tenantId=${tenantId}`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'text/csv',
      'content-length': length,
    },
  });
  request.flushHeaders();
  const [response] = await once(request, 'response');
  request.destroy();
  expect(response.statusCode).toBe(status);
});

describe('weir import', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-import-'));
  afterAll(() => fs.rmSync(folder, { recursive: true }));

  async function run(contents: string | undefined, token = ADMIN_TOKEN) {
    const file = path.join(folder, randomUUID());
    if (contents !== undefined) fs.writeFileSync(file, contents);
    const child = startChild(process.execPath, [WEIR_BIN, 'import', file, '--tenant', tenantId], {
      env: { WEIR_URL: weir.url, WEIR_TOKEN: token },
    });
    return [await child.exited, child.output()];
  }

  it('imports a file, and tells each kind of failure by its exit code', async () => {
    const json = JSON.stringify([{ name: 'A', key: randomUUID() }]);
    expect(
      await Promise.all([run(json), run('name,key\nA,short'), run(undefined), run(json, 'wt_x')]),
    ).toEqual([
      [0, expect.stringContaining('Imported 1 key, skipped 0')],
      [1, expect.stringContaining('Row 2: the key must have')],
      [2, expect.stringContaining('no such file')],
      [3, expect.stringContaining('access token')],
    ]);
    expect(await keys()).toHaveLength(1);
  });
});
