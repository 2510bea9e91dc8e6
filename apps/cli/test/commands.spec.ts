import { MAX_CONFIG_BYTES } from '@weir/contracts';
import { freePort } from '@weir/testing/child';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { startWeirProcess, WEIR_BIN } from '@weir/testing/weir-process';
import { parse } from 'csv-parse/sync';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const MANUAL = fs.readFileSync('docs/configuration-as-code.md', 'utf8');
const FILE = /```yaml\n([^]*?)```/.exec(MANUAL)![1];
let server;

beforeAll(async () => {
  server = await startWeirProcess();
});
afterAll(() => server.stop());

function weir(line: string, input = '', env = {}) {
  return new Promise<{ status: number; out: string; err: string }>((resolve) => {
    const child = execFile(
      process.execPath,
      [WEIR_BIN, ...line.split(' ')],
      { env: { WEIR_URL: server.url, WEIR_TOKEN: ADMIN_TOKEN, ...env } },
      (_, out, err) => resolve({ status: child.exitCode!, out, err }),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}
const json = async (line: string) => JSON.parse((await weir(`${line} --json`)).out);
const check = async (body: object) => (await server.api.post('/v1/check', body)).body.code;

describe('apply and export', () => {
  it("applies the manual's file, which --check then finds in force", async () => {
    expect(await weir('apply -f - --check', FILE)).toMatchObject({
      status: 3,
      out: expect.stringContaining('2 to create, 0 to update, 0 to delete. Nothing was changed.'),
    });
    expect((await weir('apply -f -', FILE)).out).toContain('2 created');
    expect(await weir('apply -f - --check --prune', FILE)).toMatchObject({ status: 0 });
  });

  it('shows a change field by field, with its warning', async () => {
    const [tenant] = await json('tenants list --plan pro');
    await server.api.post('/v1/charges', { tenantId: tenant.id, cost: 8000 }).expect(200);
    const edited = FILE.replace('capacity: 20', 'capacity: 50').replace('10000', '5000');
    expect((await weir('apply -f - --dry-run', edited)).out).toBe(
      [
        '~ plan pro',
        '    ~ limits.rate.capacity: 20 → 50',
        '    ~ limits.monthly.amount: 10000 → 5000',
        '    ! Warning: Puts 1 key or tenant in debt on "monthly", by 3,000.',
        '',
        '0 to create, 1 to update, 0 to delete, with 1 warning. Nothing was changed.\n',
      ].join('\n'),
    );
    // The charge left the bucket in debt.
    await server.api.post(`/v1/tenants/${tenant.id}/reset`, { limitName: 'rate' });
  });

  it('names the line of each error', async () => {
    const bad = 'tenants:\n  - externalId: 42\n    nmae: A\n';
    expect(await weir('apply -f -', bad)).toMatchObject({
      status: 1,
      err: [
        'stdin:2:5: tenants.0.name: Required',
        'stdin:2:5: tenants.0.externalId: Must be text, not a number. Put it in quotes',
        'stdin:3:5: tenants.0.nmae: Unknown field',
        'Nothing was changed.\n',
      ].join('\n'),
    });
    const { err } = await weir('apply -f -', '#'.repeat(MAX_CONFIG_BYTES + 1));
    expect(err).toContain('larger than 10 MiB');
  });

  it('exports what gives an empty Weir the same plans and tenants', async () => {
    const { api } = server;
    const limit = {
      name: 'users',
      kind: 'budget',
      amount: 5,
      period: 'day',
      mode: 'shadow',
      per: ['user'],
    };
    const limits = [{ ...limit, overrides: [{ when: { user: '007' }, amount: 9 }], alertAt: [50] }];
    const odd = { name: 'true: #1\n', externalId: '1e3', metadata: { no: null, at: '2027-01-01' } };
    const settings = {
      timeZone: 'Asia/Kolkata',
      billingDay: 31,
      status: 'suspended',
      onOutage: 'local',
      allowedScopes: [],
    };
    const { id: tenantId } = await api.create('/v1/tenants', { ...odd, ...settings, limits });
    const plan = await api.create('/v1/plans', {
      name: 'Own',
      externalId: 'own',
      tenantId,
      limits,
      allowedScopes: ['read', 'a, b'],
    });
    const [pro] = (await api.get('/v1/plans?externalId=pro')).body.items;
    const nextPlan = { planId: pro.id, at: '2099-03-01T11:30:15.250Z' };
    await api.patch(`/v1/tenants/${tenantId}`, { planId: plan.id, nextPlan }).expect(200);
    const unnamed = await api.create('/v1/plans', { name: 'Unnamed' });

    const { out, err } = await weir('export');
    expect(err).toContain(`no externalId:\n  Unnamed (${unnamed.id})`);
    await api.delete(`/v1/plans/${unnamed.id}`);
    expect((await weir('apply -f - --check', out)).status).toBe(0);

    const empty = await startWeirProcess();
    try {
      expect((await weir('apply -f -', out, { WEIR_URL: empty.url })).status).toBe(0);
      expect((await empty.api.get('/v1/tenants?externalId=1e3')).body.items).toMatchObject([
        { allowedScopes: [], nextPlanName: 'Pro', nextPlan: { at: nextPlan.at } },
      ]);
      for (const list of ['plans', 'tenants']) {
        const settingsIn = async ({ api }) =>
          (await api.get(`/v1/${list}`)).body.items
            .map(({ id, planId, tenantId, managedBy, version, createdAt, updatedAt, ...rest }) => ({
              ...rest,
              isPrivate: !!tenantId,
              nextPlan: rest.nextPlan?.at,
            }))
            .sort((one, other) => one.name.localeCompare(other.name));
        expect(await settingsIn(empty)).toEqual(await settingsIn(server));
      }
    } finally {
      await empty.stop();
    }
  });
});

describe('chores', () => {
  let id: string, secret: string;

  it('creates and lists a key', async () => {
    const created = await weir('keys create Live\x1b[2J --tenant search-team --scope a --scope b');
    secret = created.out.trim();
    expect(await check({ key: secret, scope: 'b', cost: 3 })).toBe('ok');
    [{ id }] = await json('keys list --tenant search-team');
    expect(created.err).toContain(id);
    expect((await weir('keys list')).out).toMatch(
      /^ID +NAME .*\nkey_\w+ {2}Live\\u001b\[2J {2}wk_/,
    );
  });

  it('shows balances, usage and refusals', async () => {
    expect(await check({ key: secret, cost: 21, labels: { user: 'u_81' } })).toBe('cost_too_large');
    const [balance, usage, refusals, none] = await Promise.all([
      weir(`balance --key ${id}`),
      weir('usage --tenant search-team --group-by code'),
      weir('refusals --label user=u_81'),
      json('refusals --label user=u_82'),
    ]);
    expect(balance.out).toMatch(/monthly +tenant +month budget +permits +10,000 +8,003 +1,997/);
    expect(usage.out).toMatch(/cost_too_large +0 +1 +0\n[^]*Total +1 +1 +8,003\n/);

    expect(refusals.out).toMatch(/cost_too_large +Search team .*permits=21 +user=u_81\n/);
    expect(none).toEqual([]);
  });

  it('says whose balance it shows of a limit with per', async () => {
    const [ofNobody, ofOne] = await Promise.all(
      ['', ' --label user=007'].map((label) => weir(`balance --tenant 1e3${label}`)),
    );
    expect(ofNobody.out).toMatch(/calls with no user +permits +5 /);
    expect(ofNobody.err).toContain('--label user=');
    expect(ofOne).toMatchObject({ out: expect.stringMatching(/user=007 +permits +9 /), err: '' });
  });

  it('grants credit, keeps it through an apply, and voids it', async () => {
    const file = (name: string) => `tenants:
      - { externalId: prepaid, name: Prepaid, limits: [{ name: ${name}, kind: budget, amount: 0, period: lifetime }] }`;
    await weir('apply -f -', file('credit'));
    const add = 'grants add credit --tenant prepaid --reason Order --idempotency-key';
    const id = (await weir(`${add} a --amount 500`)).out.trim();
    await weir(`${add} b --amount -200`);
    expect((await weir('grants list --tenant prepaid')).out).toMatch(
      RegExp(`${id} +credit +500 .*Order`),
    );

    expect(await weir('apply -f -', file('balance'))).toMatchObject({
      status: 1,
      err: expect.stringMatching(/"credit" has unspent credit of 300.*\n.*--allow-dormant-credit/),
    });
    expect((await weir('apply -f - --allow-dormant-credit', file('balance'))).status).toBe(0);
    expect((await weir('balance --tenant prepaid')).err).toContain(
      '300 permits of credit in "credit"',
    );
    expect((await weir(`grants void ${id} --tenant prepaid`)).out).toBe('Took back 300.\n');
  });

  it('shows statements, also as CSV', async () => {
    const line = 'statements --tenant search-team --period current';
    const [table, csv] = await Promise.all([weir(line), weir(`${line} --csv`)]);
    expect(table.out).toMatch(
      /Search team +search-team .* open +Pro +1 +1 +permits=8003 +monthly=8003\n/,
    );
    expect(csv.out).toMatch(/search-team.*,8003/);
  });

  it('reports dollars by team, user and model', async () => {
    const { id: tenantId } = await server.api.create('/v1/tenants', { name: 'Ads' });
    for (const [user, model, microUsd] of [
      ['ann', 'large', 12_000_000],
      ['ann', 'large', 500_001],
      ['ann', 'small', 42],
    ]) {
      await check({ tenantId, cost: { microUsd }, labels: { user, model } });
    }
    const line = `usage --tenant ${tenantId} --group-by tenant,label.user,label.model --dollars`;
    const [table, csv, statement] = await Promise.all([
      weir(line),
      weir(`${line} --csv`),
      weir(`statements --tenant ${tenantId} --dollars --csv`),
    ]);
    expect(table.out).toMatch(/Ads +ann +large +2 .*\$12\.500001[^]*Total .*\$12\.500043/);
    expect(parse(csv.out, { bom: true, columns: true })).toMatchObject([
      { tenantName: 'Ads', 'label.user': 'ann', 'label.model': 'large', dollars: '12.500001' },
      { tenantName: 'Ads', 'label.user': 'ann', 'label.model': 'small', dollars: '0.000042' },
    ]);
    expect(parse(statement.out, { bom: true, columns: true })).toMatchObject([
      { dollars: '12.500043' },
    ]);
  });

  it('keeps every digit of a sum past 2^53', async () => {
    const name = 'Not a sum: "12345678901234567891"';
    const { id: tenantId } = await server.api.create('/v1/tenants', { name });
    for (let count = 0; count < 11; count++) {
      await server.api.post('/v1/charges', { tenantId, cost: 999_999_999_999_999 }).expect(200);
    }
    for (const command of ['usage --group-by tenant', 'statements --period current']) {
      const [table, asJson, csv] = await Promise.all(
        ['', ' --json', ' --csv'].map((form) => weir(`${command} --tenant ${tenantId}${form}`)),
      );
      expect(table.out).toMatch(/10,?999,?999,?999,?999,?989/);
      expect(asJson.out).toContain('"permits": 10999999999999989');
      expect(asJson.out).toContain(JSON.stringify(name));
      expect(csv.out).toContain(',10999999999999989');
    }
  });

  it('lists expired keys apart from active ones', async () => {
    const { tenantId, ...live } = await server.api.createKey({ expiresAt: '2099-01-01T00:00:00Z' });
    const old = await server.api.create('/v1/keys', { tenantId, name: 'Old' });
    await server.api.patch(`/v1/keys/${old.id}`, { expiresAt: '2020-01-01T00:00:00Z' }).expect(200);
    const list = (status: string) => json(`keys list --tenant ${tenantId} --status ${status}`);
    expect(await list('active --max 1')).toMatchObject([{ id: live.id }]);
    expect(await list('expired')).toMatchObject([{ id: old.id }]);
  });

  it('rotates and revokes a key', async () => {
    const fresh = (await weir(`keys rotate ${id} --grace 1h`)).out.trim();
    expect([await check({ key: secret }), await check({ key: fresh })]).toEqual(['ok', 'ok']);
    await weir(`keys revoke ${id}`);
    expect(await check({ key: fresh })).toBe('key_revoked');
  });

  it('refuses a second value where one would be dropped', async () => {
    const failures = await Promise.all([
      weir('apply -f a.yaml --file - --prune', 'name: pricing'),
      weir('keys create Twice --tenant search-team --tenant 1e3'),
      weir('usage --label user=a --label user=b'),
    ]);
    expect(failures.map(({ status, err }) => [status, err])).toEqual([
      [2, 'Give --file only once.\n'],
      [2, 'Give --tenant only once.\n'],
      [2, expect.stringContaining('A call has one user')],
    ]);
  });

  it('tells each kind of failure by its exit status, and repeats no secret', async () => {
    const failures = await Promise.all([
      weir(`keys rotate ${id}`),
      weir('usage --period last'),
      weir(`keys revoke ${secret}`),
      weir('apply -f missing.yaml'),
      weir('tenants list', '', { WEIR_TOKEN: 'wt_wrong' }),
      weir('apply -f - --check', FILE, { WEIR_URL: `http://127.0.0.1:${await freePort()}` }),
    ]);
    expect(failures.map(({ status, err }) => [status, err])).toEqual([
      [1, expect.stringContaining('revoked')],
      [1, expect.stringMatching(/^--period: /)],
      [2, expect.not.stringContaining(secret)],
      [2, expect.stringContaining('no such file')],
      [4, expect.stringContaining('WEIR_TOKEN')],
      [4, expect.stringContaining('No answer from Weir')],
    ]);
  });
});

it('loads none of the server for the other commands', () => {
  const folder = path.join(path.dirname(WEIR_BIN), 'commands');
  const pieces = [WEIR_BIN, ...fs.readdirSync(folder).map((name) => path.join(folder, name))];
  const code = pieces.map((file) => fs.readFileSync(file, 'utf8')).join('\n');
  expect(code).toContain('from "commander"');
  expect(code).not.toMatch(/from "(@nestjs|@prisma|ioredis|fastify|pg")/);
});

it("lists and ends a tenant's portal links", async () => {
  const tenant = await server.api.create('/v1/tenants', { name: 'Shop', externalId: 'cus_portal' });
  const { id } = await server.api.create(`/v1/tenants/${tenant.id}/portal-links`, {});
  expect((await weir('tenants portal-links cus_portal')).out).toMatch(RegExp(`${id} +unused link`));
  const other = await server.api.create(`/v1/tenants/${tenant.id}/portal-links`, {});
  expect((await weir(`tenants close-portal cus_portal --link ${id}`)).status).toBe(0);
  expect((await weir(`tenants close-portal cus_portal --link ${id}`)).err).toContain('has no link');
  expect(await json('tenants portal-links cus_portal')).toMatchObject([{ id: other.id }]);
  expect((await weir('tenants close-portal cus_portal')).status).toBe(0);
  expect(await json('tenants portal-links cus_portal')).toEqual([]);
});

it('erases an end user', async () => {
  const { id: keyId } = await server.api.createKey({}, { externalId: 'cus_erase' });
  await check({ keyId, labels: { user: 'u_81' } });
  const { labels } = await json('erase --tenant cus_erase --label user=u_81');
  const { groups } = await json('usage --tenant cus_erase --group-by label.user');
  expect(groups).toMatchObject([{ id: labels.user, allowed: 1 }]);
});

it("applies the manual's keys and webhooks, and keeps their secrets out of its output", async () => {
  const file = `${FILE}${MANUAL.match(/(?<=```yaml\n)keys:[^]*?(?=```)/)![0]}`;
  const env = { ALERTS_URL: 'http://127.0.0.1:9/hidden' };
  const secrets = path.join(
    fs.mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR ?? os.tmpdir(), 'cli-')),
    'secrets',
  );
  const [unset, nowhere, unwritable] = await Promise.all([
    weir('apply -f -', file),
    weir('apply -f -', file, env),
    weir(`apply -f - --secrets-to ${secrets}/none`, file, env),
  ]);
  expect(unset.err).toMatch(/^stdin:\d+:5: webhooks.0.urlEnv: ALERTS_URL is not set/);
  expect(nowhere.err).toMatch(/^stdin:\d+:5: keys.0: .*Add --secrets-to FILE/);
  expect(unwritable).toMatchObject({ status: 2, err: expect.stringContaining('Cannot write') });

  const earlier = '{"type":"key","secret":"earlier"}\n';
  fs.writeFileSync(secrets, earlier, { mode: 0o644 });
  const applied = await weir(`apply -f - --secrets-to ${secrets}`, file, env);
  expect(applied.out).toContain('+ key gateway of search-team');
  const [kept, issued] = fs.readFileSync(secrets, 'utf8').split(/(?<=\n)/);
  const { secret, ...subject } = JSON.parse(issued);
  expect([kept, subject]).toEqual([
    earlier,
    { type: 'key', tenant: 'search-team', externalId: 'gateway' },
  ]);
  expect(fs.statSync(secrets).mode & 0o777).toBe(0o600);
  expect(await check({ key: secret, scope: 'model:small-1' })).toBe('ok');

  const exported = await weir('export --only keys,webhooks');
  expect(exported.out).toMatch(/^keys:[^]*gateway[^]*webhooks:[^]*format: slack/);
  expect(JSON.stringify([applied, exported])).not.toMatch(`${secret}|hidden`);
  expect((await weir('apply -f - --check', exported.out)).status).toBe(0);
});

it("lists webhooks, and prints only a rotated one's new secret", async () => {
  const hook = { url: `${server.url}/nowhere`, events: ['period.closed'] };
  const { id, secret } = await server.api.create('/v1/webhooks', hook);
  expect((await weir('webhooks list')).out).toContain(id);
  const { out, err } = await weir(`webhooks rotate ${id} --grace 7d`);
  expect(out).toMatch(/^whsec_\S+\n$/);
  expect(out).not.toContain(secret);
  expect(err).toContain('signs too until');
});
