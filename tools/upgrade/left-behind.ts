// What a killed process leaves in Redis alone, and what must hold of it after the conversion.
import pg from 'pg';
import type { ApiClient } from '../testing/api-client';
import { bucket, budget } from '../testing/limits';
import type { Env } from '../testing/stores';
import type { WeirProcess } from '../testing/weir-process';
import { steady } from './comparing';
import { caughtUp, disconnected } from './installation';
import { DAY_MS, HOUR_MS, readBalances, storeEverything } from './stored-data';

/** Enough that some are on another shard than any one of them. */
const OTHER_TENANTS = 3;

/** Stops a process from folding. Answers how to kill it in that state. */
export async function stopFolding(weir: WeirProcess, stores: Env) {
  await caughtUp(weir);
  const blocker = new pg.Client(stores.DATABASE_URL);
  blocker.on('error', () => {});
  await blocker.connect();
  await blocker.query('BEGIN; LOCK journal_cursors IN EXCLUSIVE MODE');
  return async () => {
    await weir.stop('SIGKILL');
    await blocker.end();
    await disconnected(stores);
  };
}

/** Records of every kind: 17 permits and 11 tokens are charged, and 7 permits held. */
async function makeCalls(api: ApiClient, subject: object, tag: string) {
  const send = async (path: string, body?: object) => (await api.post(path, body).expect(200)).body;
  const repeatable: [string, object][] = [
    ['/v1/check', { ...subject, cost: 4, idempotencyKey: `check ${tag} é` }],
    ['/v1/charges', { ...subject, cost: { tokens: 11 }, idempotencyKey: `charge ${tag}` }],
    ['/v1/reservations', { ...subject, cost: 7, ttlMs: HOUR_MS, idempotencyKey: `hold ${tag}` }],
  ];
  const answers = [];
  for (const [path, body] of repeatable) answers.push(await send(path, body));
  const reserve = async () =>
    `/v1/reservations/${(await send('/v1/reservations', { ...subject, cost: 10, ttlMs: HOUR_MS })).reservationId}`;
  const [settled, released] = [await reserve(), await reserve()];
  await send(`${settled}/settle`, { cost: 13 });
  await send(`${released}/release`);
  const open = `/v1/reservations/${answers[2].reservationId}`;
  await send(`${open}/extend`, { ttlMs: HOUR_MS / 2 });
  return { repeatable, answers, open, settled, released };
}

/** A key with all that format 2 added to balances. */
async function createLabelledKey(api: ApiClient) {
  const key = await api.createKey({
    limits: [
      budget(20, 'lifetime', { per: ['user'] }),
      bucket(200, 1, DAY_MS, { per: ['user'] }),
      budget(15, 'lifetime', { name: 'included', meter: 'tokens', overflowTo: 'extra' }),
      budget(900, 'lifetime', { name: 'extra', meter: 'tokens' }),
      budget(5000, 'lifetime', {
        name: 'trial',
        meter: 'tokens',
        mode: 'shadow',
        trialOf: 'extra',
      }),
    ],
  });
  const expiresAt = new Date(Date.now() + DAY_MS).toISOString();
  const grant = {
    limitName: 'allowance',
    amount: 100,
    labels: { user: 'zoë' },
    idempotencyKey: 'g',
  };
  await api.post(`/v1/keys/${key.id}/grants`, grant).expect(200);
  const expiring = { limitName: 'included', amount: 3, expiresAt, idempotencyKey: 'e' };
  await api.post(`/v1/keys/${key.id}/grants`, expiring).expect(200);
  return key;
}

export type LeftBehind = Awaited<ReturnType<typeof killMidway>>;

/** Makes the same calls twice, of which only the first are folded, and kills the process. */
export async function killMidway(weir: WeirProcess, stores: Env, hasLabels: boolean) {
  const { api } = weir;
  const data = await storeEverything(weir);
  const subjects: { keyId: string; labels?: object }[] = [{ keyId: data.key.id }];
  for (let made = 0; made < OTHER_TENANTS; made++) {
    subjects.push({ keyId: (await api.createKey({ limits: [budget(500, 'lifetime')] })).id });
  }
  if (hasLabels)
    subjects.push({
      keyId: (await createLabelledKey(api)).id,
      labels: { user: 'zoë', model: 'large-2' },
    });
  const makeAll = (tag: string) =>
    Promise.all(subjects.map((subject) => makeCalls(api, subject, tag)));

  const calls = await makeAll('folded');
  const kill = await stopFolding(weir, stores);
  calls.push(...(await makeAll('unfolded')));
  await api.post('/v1/check', { keyId: data.key.id, cost: 301 }).expect(429);
  if (hasLabels) await api.post('/v1/check', { ...subjects.at(-1), cost: 201 }).expect(429);
  const checks = [1, 2, 3].map(() => ({ key: data.rotated.secret }));
  await api
    .post('/v1/check/batch', { checks: [...checks, ...checks, { key: 'wk_unknown' }] })
    .expect(200);
  const left = { data, subjects, calls };
  const state = await readState(api, left);
  await kill();
  return { ...left, state };
}

/** Balances and open holds. */
async function readState(api: ApiClient, { data, subjects }) {
  const read = async (path: string) => steady((await api.get(path).expect(200)).body);
  const state = await readBalances(api, data);
  for (const { keyId, labels } of subjects) {
    state[keyId] = await read(`/v1/keys/${keyId}/balance${labels ? '?label.user=zo%C3%AB' : ''}`);
    state[`${keyId} holds`] = await read(`/v1/keys/${keyId}/holds`);
  }
  return { ...state, holds: await read(`/v1/tenants/${data.tenant.id}/holds`) };
}

export async function expectNothingLost(weir: WeirProcess, left: LeftBehind) {
  const { api } = weir;
  const { key, grant } = left.data;
  expect(await readState(api, left)).toMatchObject(left.state);

  for (const { repeatable, answers, settled, released } of left.calls) {
    for (const [index, [path, body]] of repeatable.entries()) {
      const repeat = await api.post(path, body).expect(200);
      expect(steady(repeat.body)).toMatchObject(steady(answers[index], 'skipped'));
      await api.post(path, { ...body, cost: 1 }).expect(409);
    }
    await api.post(`${settled}/settle`, { cost: 13 }).expect(200);
    await api.post(`${settled}/settle`, { cost: 14 }).expect(409);
    await api.post(`${released}/settle`).expect(409);
  }
  await api.post(`/v1/keys/${key.id}/grants`, grant).expect(200);
  expect(await readState(api, left)).toMatchObject(left.state);

  for (const { open } of left.calls) await api.post(`${open}/settle`, { cost: 2 }).expect(200);
  await caughtUp(weir);
  const limitsOf = async (path: string) =>
    Object.fromEntries(
      (await api.get(path).expect(200)).body.limits.map((limit) => [limit.name, limit]),
    );
  const charged = 2 * (17 + 2);
  expect(await limitsOf(`/v1/keys/${key.id}/balance`)).toMatchObject({
    allowance: { used: 2 + charged, held: 0 },
    rate: { remaining: 300 - 40 - 2 - charged },
    slots: { remaining: 20 },
    credit: { used: 100 + 2 * 11, granted: 900 },
  });
  for (const { keyId, labels } of left.subjects.slice(1)) {
    const { totals } = (await api.get(`/v1/usage?keyId=${keyId}`).expect(200)).body;
    expect(totals).toMatchObject({ allowed: 8, cost: { permits: charged, tokens: 22 } });
    if (!labels) continue;
    expect(await limitsOf(`/v1/keys/${keyId}/balance?label.user=zo%C3%AB`)).toMatchObject({
      allowance: { used: charged, held: 0, granted: 100 },
      rate: { remaining: 200 - charged },
      extra: { used: 22 - 15 - 3 },
    });
  }
}
