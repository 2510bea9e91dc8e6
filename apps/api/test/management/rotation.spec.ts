import fs from 'node:fs';
import { Database } from '../../src/platform/postgres/database';
import { inTransaction } from '../../src/platform/postgres/transaction';
import { startWeir, type Weir } from '../harness';

let weir: Weir;
beforeAll(async () => {
  weir = await startWeir();
});
afterAll(() => weir.stop());

/** A key rotated with each grace in turn, and how long each earlier secret has left. */
async function rotated(...gracesMs: number[]) {
  let key = await weir.api.createKey();
  const secrets = [key.secret];
  for (const graceMs of gracesMs) {
    key = (await weir.api.post(`/v1/keys/${key.id}/rotate`, { graceMs }).expect(200)).body;
    secrets.push(key.secret);
  }
  const leftMs = key.earlierSecretsExpireAt?.map((end) => Date.parse(end) - weir.clock.nowMs());
  return { key, secrets, leftMs };
}

it.each([
  [[5000], [5000]],
  [
    [5000, 9000],
    [5000, 9000],
  ],
  [
    [5000, 9000, 7000],
    [5000, 7000, 7000],
  ],
  [[5000, 9000, 0], undefined],
  [
    [1000, 2000, 3000, 4000, 5000, 6000],
    [2000, 3000, 4000, 5000, 6000],
  ],
])('after graces of %j, earlier secrets last %j', async (gracesMs, expected) => {
  expect((await rotated(...gracesMs)).leftMs).toEqual(expected);
});

it('accepts five earlier secrets, each until its own end, and a sixth ends the oldest', async () => {
  const { secrets } = await rotated(1000, 2000, 3000, 4000, 5000, 6000);
  async function accepted() {
    const checks = secrets.map((key) => ({ key }));
    const { body } = await weir.api.post('/v1/check/batch', { checks }).expect(200);
    return body.decisions.map(({ allowed }) => allowed);
  }
  const from = (first: number) => secrets.map((_, index) => index >= first);

  expect(await accepted()).toEqual(from(1));
  weir.clock.advance(1000);
  for (let oldest = 1; oldest <= 5; oldest++) {
    weir.clock.advance(999);
    expect(await accepted()).toEqual(from(oldest));
    weir.clock.advance(1);
    expect(await accepted()).toEqual(from(oldest + 1));
  }
});

it('has no secret in its grace once it is revoked', async () => {
  const { key } = await rotated(5000);
  const { body } = await weir.api.post(`/v1/keys/${key.id}/revoke`).expect(200);
  expect(body.previousSecretExpiresAt).toBeNull();
});

it("keeps each secret's end when its two columns become one", async () => {
  const migration = 'prisma/migrations/20261230010500_one_end_for_each_secret/migration.sql';
  const { rows } = await inTransaction(weir.app.get(Database).pools.reports, async (client) => {
    await client.query(`
      CREATE TEMP TABLE key_secrets (sha256, expires_at, grace_ends_at) ON COMMIT DROP AS VALUES
        ('current', NULL, NULL), ('latest', to_timestamp(9), NULL),
        ('earlier', to_timestamp(0), to_timestamp(5)), ('dead', to_timestamp(0), NULL)`);
    await client.query(fs.readFileSync(migration, 'utf8'));
    return client.query('SELECT * FROM key_secrets ORDER BY expires_at');
  });
  expect(rows).toEqual([
    { sha256: 'dead', expires_at: new Date(0) },
    { sha256: 'earlier', expires_at: new Date(5000) },
    { sha256: 'latest', expires_at: new Date(9000) },
    { sha256: 'current', expires_at: null },
  ]);
});
