import { ADMIN_TOKEN } from '@weir/testing/stores';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

const items = async (path: string) => (await weir.api.get(path).expect(200)).body.items;
const names = async (path: string) => (await items(path)).map(({ name }) => name);
const search = async (q: string) => (await weir.api.post('/v1/search', { q }).expect(200)).body;

it('filters keys by whether they have expired', async () => {
  const { tenantId } = await weir.api.createKey({ name: 'Lasting' });
  const expiresAt = new Date(weir.clock.nowMs() + 1000).toISOString();
  await weir.api.create('/v1/keys', { tenantId, name: 'Brief', expiresAt });
  const path = `/v1/keys?tenantId=${tenantId}&status=active`;
  expect(await names(`${path}&expired=false`)).toEqual(['Brief', 'Lasting']);
  weir.clock.advance(1000);
  expect(await names(`${path}&expired=false`)).toEqual(['Lasting']);
  expect(await names(`${path}&expired=false&q=Brief`)).toEqual([]);
  expect(await names(`${path}&expired=true`)).toEqual(['Brief']);
  expect(await names(path)).toEqual(['Brief', 'Lasting']);
});

it('filters plans by whether they are shared', async () => {
  const [own, other] = [await weir.api.createKey(), await weir.api.createKey()];
  await weir.api.create('/v1/plans', { name: 'Shared' });
  await weir.api.create('/v1/plans', { name: 'Own', tenantId: own.tenantId });
  await weir.api.create('/v1/plans', { name: 'Other', tenantId: other.tenantId });
  expect(await names('/v1/plans?shared=true')).toEqual(['Shared']);
  expect(await names(`/v1/plans?shared=false&tenantId=${own.tenantId}`)).toEqual(['Own']);
});

it('finds a secret as it is copied from a request', async () => {
  const { id, secret } = await weir.api.createKey();
  const copies = [`Bearer ${secret}`, `"Authorization: bearer ${secret}"`, `X-API-Key: ${secret}`];
  for (const q of copies)
    expect(await search(q)).toMatchObject({ items: [{ id }], bySecret: true });
});

it('says when a search has more to give', async () => {
  for (let count = 0; count < 10; count++) await weir.api.create('/v1/tenants', { name: 'Crowd' });
  expect((await search('Crowd')).more).toBeUndefined();
  await weir.api.create('/v1/tenants', { name: 'Crowd' });
  const { items, more } = await search('Crowd');
  expect([items.length, more]).toEqual([10, true]);
});

it('puts exact matches first, on every page and in the search', async () => {
  const tenant = (name: string, externalId?: string) =>
    weir.api.create('/v1/tenants', { name, externalId });
  await tenant('Glo_ex');
  await tenant('Parent', 'glo_ex');
  await tenant('Globex');
  const branches = Array.from({ length: 11 }, (_, n) => `Glo_ex ${n}`);
  for (const name of branches) await tenant(name);
  const expected = ['Parent', 'Glo_ex', ...branches.toReversed()];
  for (const pageSize of [1, 2, 5]) {
    const found = [];
    for (let cursor = ''; cursor !== null;) {
      const path = `/v1/tenants?q=GLO_EX&pageSize=${pageSize}${cursor && `&cursor=${cursor}`}`;
      const { body } = await weir.api.get(path).expect(200);
      found.push(...body.items.map(({ name }) => name));
      cursor = body.nextCursor;
    }
    expect(found).toEqual(expected);
  }

  await weir.api.createKey({ name: 'By external id', externalId: 'Glo_ex' });
  await weir.api.create('/v1/plans', { name: 'Plan', externalId: 'glo_ex' });
  const hits = (await search('Glo_ex')).items.map(({ name }) => name);
  expect(hits.slice(0, 5)).toEqual(['Parent', 'Glo_ex', 'By external id', 'Plan', 'Glo_ex 10']);
});

it('says why a secret that it finds does not work', async () => {
  const { id, secret } = await weir.api.createKey();
  const rotated = (await weir.api.post(`/v1/keys/${id}/rotate`, { graceMs: 1000 })).body;
  const inactive = async (q: string) => (await search(q)).items[0].inactive;
  expect(await inactive(secret)).toBeUndefined();
  weir.clock.advance(1000);
  expect([await inactive(secret), await inactive(rotated.secret)]).toEqual(['replaced', undefined]);
  await weir.api.post(`/v1/keys/${id}/revoke`).expect(200);
  expect(await inactive(rotated.secret)).toBe('revoked');
});

it("finds who made an access token, and its audit events by the page's words", async () => {
  const { tenantId } = await weir.api.createKey({}, { name: 'Owner' });
  const maker = await weir.api.create('/v1/access-tokens', { name: 'Maker', role: 'admin' });
  const fields = { name: 'Made', role: 'viewer', tenantId };
  const made = await weir.api.as(maker.secret).create('/v1/access-tokens', fields);
  expect(await items(`/v1/access-tokens?createdBy=${maker.id}`)).toMatchObject([
    { id: made.id, createdBy: { type: 'access_token', id: maker.id, name: 'Maker' } },
  ]);

  await weir.api.delete(`/v1/access-tokens/${made.id}`).expect(204);
  expect(await items('/v1/audit-events?q=Access token revoked')).toMatchObject([
    { resourceId: made.id, tenantName: 'Owner' },
  ]);
});

it.each([
  ['1234567890123456789', 400],
  ['[-9007199254740993]', 400],
  ['"1234567890123456789"', 201],
  ['9007199254740992', 201],
  ['0.10000000000000001', 201],
  ['1e300', 201],
])('answers metadata that holds %s with %d', async (value, status) => {
  const response = await fetch(`${weir.url}/v1/tenants`, {
    method: 'POST',
    headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
    body: `{"name": "Tenant", "metadata": {"userId": ${value}}}`,
  });
  expect(response.status).toBe(status);
});
