import { RefusedError, WeirError } from '@weir/sdk';
import { freePort, startChild } from '@weir/testing/child';
import { bucket, budget, concurrency } from '@weir/testing/limits';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { buildSync } from 'esbuild';
import { inspect } from 'node:util';
import { holdSleeps, useWeir } from './setting';

const setting = useWeir();
const { client, keyWith, balanceOf } = setting;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const batchSizes = () =>
  setting.proxy.requests.map(
    ({ body }) => body.counts?.reduce((a, b) => a + b) ?? body.checks.length,
  );
const paths = () => setting.proxy.requests.map(({ url }) => url.replace(/res_[^/]*/, 'id'));
const failNext = (...faults) => setting.proxy.faults.push(...faults);

describe('batching', () => {
  test('concurrent checks share requests, and each gets its own decision', async () => {
    const keys = [await keyWith([budget(1000)]), await keyWith([budget(100)])];
    const weir = client();
    const decisions = await Promise.all(
      times(2500, (index) => weir.check({ key: keys[index % 2].secret })),
    );

    expect(batchSizes().sort()).toEqual([1000, 1000, 500]);
    expect(decisions.every(({ keyId }, index) => keyId === keys[index % 2].id)).toBe(true);
    expect(decisions.filter(({ allowed }) => allowed)).toHaveLength(1100);
  });

  test('like checks travel as one, and none overtakes another of its key', async () => {
    const [one, other] = [await keyWith([budget(13)]), await keyWith([budget(1)])];
    const weir = client();
    const checks = [
      [one, 5],
      [other, 1],
      [one, 5],
      [other, 1],
      [one, 2],
      [one, 5],
    ];
    const decisions = await Promise.all(
      checks.map(([{ secret }, cost]) => weir.check({ key: secret, cost })),
    );

    expect(setting.proxy.requests[0].body.counts).toEqual([2, 2, 1, 1]);
    const seen = decisions.map(({ allowed, limits }) => `${allowed} ${limits[0].remaining}`);
    expect(seen).toEqual(['true 8', 'true 0', 'true 3', 'false 0', 'true 1', 'false 1']);
  });

  test('reservations, settlements and charges share requests, and fail one by one', async () => {
    const owner = await keyWith([budget(10)]);
    const key = owner.secret;
    const weir = client();
    const [first, second, third] = await Promise.all(
      times(3, () => weir.reserve({ key, cost: 4, ttlMs: 60_000 })),
    );
    expect(third.code).toBe('budget_exhausted');

    failNext('drop');
    const results = await Promise.allSettled([
      weir.settle(first.reservationId, 1),
      weir.release(second.reservationId),
      weir.charge({ key, cost: 2 }),
    ]);
    expect(results.map(({ value }) => value.code)).toEqual(['ok', 'ok', 'ok']);
    expect(paths().slice(0, 2)).toEqual(['/v1/calls', '/v1/calls']);

    for (const bad of [[], [{ key, cost: -1 }]]) {
      const failures = await Promise.allSettled([
        weir.extend(first.reservationId, 1000),
        weir.settle('res_unknown'),
        weir.charge({ key, cost: 1 }),
        ...bad.map((charge) => weir.charge(charge)),
      ]);
      expect(failures.map(({ reason }) => reason?.status)).toEqual([
        409,
        404,
        undefined,
        ...bad.map(() => 400),
      ]);
    }
    await expect(weir.charge({ key, cost: -1 })).rejects.toMatchObject({
      errors: [{ path: 'cost' }],
    });
    expect(await balanceOf(owner)).toMatchObject({ used: 5, held: 0 });
  });

  test('a large burst travels as two halves', async () => {
    const { secret: key } = await keyWith();
    const weir = client();
    await Promise.all(times(256, () => weir.check({ key })));
    expect(batchSizes()).toEqual([128, 128]);
  });

  test('a lone check leaves in the same tick, and those behind two requests gather', async () => {
    const { secret: key } = await keyWith();
    const sent = jest.fn(fetch);
    const weir = client({ fetch: sent });
    const checks = [];
    const requestsSoFar = [];
    for (let count = 0; count < 6; count++) {
      checks.push(weir.check({ key }));
      await Promise.resolve();
      requestsSoFar.push(sent.mock.calls.length);
    }
    await Promise.all(checks);
    expect(requestsSoFar).toEqual([1, 2, 2, 2, 2, 2]);
    expect(batchSizes().sort()).toEqual([1, 1, 4]);
  });

  test("one caller's bad input fails only that caller", async () => {
    const owner = await keyWith();
    const key = owner.secret;
    const weir = client();
    await weir.check({ key, idempotencyKey: 'taken' });
    const bad = [
      ...times(25, () => ({ key, cost: -1 })),
      { key, costs: 1 },
      { key, cost: 1n },
      { key, cost: JSON.parse('{"__proto__":1}') },
      { key: 'k'.repeat(1_100_000) },
      { key, cost: 2, idempotencyKey: 'taken' },
      undefined,
    ];
    const results = await Promise.allSettled(
      bad.flatMap((request) => [weir.check(request), weir.check({ key })]),
    );

    const [failed, passed] = [0, 1].map((side) => results.filter((_, index) => index % 2 === side));
    expect(passed.map(({ value }) => value?.code)).toEqual(bad.map(() => 'ok'));
    expect(failed.slice(24).map(({ reason }) => reason.code ?? reason.name)).toEqual([
      'invalid_request',
      'invalid_request',
      'TypeError',
      'invalid_request',
      'body_too_large',
      'idempotency_conflict',
      'TypeError',
    ]);
    expect(failed[24].reason).toMatchObject({ status: 400, errors: [{ path: 'cost' }] });
    expect((await balanceOf(owner)).used).toBe(bad.length + 1);
  });
});

describe('retries', () => {
  test('a check whose answer was lost is not sent again, unless it has an idempotency key', async () => {
    const [plain, keyed] = [await keyWith(), await keyWith()];
    const weir = client();
    failNext('drop');
    const decisions = await Promise.all([
      weir.check({ key: plain.secret, cost: 10 }),
      weir.check({ key: keyed.secret, cost: 10, idempotencyKey: 'once' }),
    ]);
    expect(decisions.map(({ code }) => code)).toEqual(['unavailable', 'ok']);
    expect(batchSizes()).toEqual([2, 1]);
    expect([(await balanceOf(plain)).used, (await balanceOf(keyed)).used]).toEqual([10, 10]);
  });

  test('reservations and charges survive lost answers, and count once', async () => {
    const key = await keyWith();
    const weir = client();
    failNext('drop', undefined, 'drop', undefined, 'drop', 'undecided');
    const { reservationId } = await weir.reserve({ key: key.secret, cost: 50, ttlMs: 60_000 });
    await weir.settle(reservationId, 20);
    await weir.charge({ key: key.secret, cost: 7 });
    expect(setting.proxy.requests).toHaveLength(7);
    expect(await balanceOf(key)).toMatchObject({ used: 27, held: 0 });
  });

  test('an undecided check is retried, as often as `retries` says', async () => {
    const { secret: key } = await keyWith();
    failNext('undecided', 'undecided');
    expect(await client().check({ key })).toMatchObject({ code: 'ok' });
    failNext('undecided', 'undecided');
    expect(await client({ retries: 1 }).check({ key })).toMatchObject({ code: 'unavailable' });
    expect(setting.proxy.requests).toHaveLength(5);
  });
});

describe('when Weir is unavailable', () => {
  test.each([
    [undefined, false],
    ['allow', true],
  ])('whenUnavailable %s gives allowed: %s', async (whenUnavailable, allowed) => {
    const closed = client({ url: `http://127.0.0.1:${await freePort()}`, whenUnavailable });
    const slow = client({ timeoutMs: 200, whenUnavailable });
    const expected = { allowed, code: 'unavailable', limits: [] };
    failNext('badGateway', 'stall');

    expect(await client({ whenUnavailable }).check({ key: 'wk_a' })).toMatchObject(expected);
    expect(await slow.check({ key: 'wk_a' })).toMatchObject(expected);
    expect(await closed.check({ key: 'wk_a' })).toMatchObject(expected);
    expect(await closed.reserve({ key: 'wk_a', ttlMs: 1000 })).toMatchObject(expected);
    await expect(closed.charge({ key: 'wk_a', cost: 1 })).rejects.toMatchObject({
      code: 'unavailable',
    });
    expect(
      setting.reported.map(({ message }) => message.match(/502|timed out|ECONNREFUSED/)[0]),
    ).toEqual(['502', 'timed out', 'ECONNREFUSED', 'ECONNREFUSED']);
  });

  test('a wrong access token throws, even with "allow", and is not shown', async () => {
    const weir = client({ token: 'wt_wrong', whenUnavailable: 'allow' });
    const error = await weir.check({ key: 'wk_a' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(WeirError);
    expect(error).toMatchObject({ status: 401, code: 'unauthorized' });
    expect(inspect([weir, error], { depth: null })).not.toContain('wt_wrong');
  });

  test('an abort ends a wait at once, and a check not yet sent is not charged', async () => {
    const key = await keyWith();
    const weir = client();
    const controller = new AbortController();
    const { signal } = controller;
    failNext('stall', 'stall');
    const stalled = [
      weir.check({ key: key.secret }, { signal }),
      weir.keys.get(key.id, { signal }),
    ];
    await until(() => setting.proxy.requests.length === 2);
    const unsent = weir.check({ key: key.secret }, { signal });
    controller.abort('gone');

    const results = await Promise.allSettled([...stalled, unsent]);
    expect(results.map(({ reason }) => reason)).toEqual(['gone', 'gone', 'gone']);
    expect((await weir.check({ key: key.secret })).limits[0].remaining).toBe(9999);
  });
});

describe('a caller that gives up', () => {
  const requests = () => setting.proxy.requests;

  test('at a timeout has its connection closed', async () => {
    const weir = client({ timeoutMs: 500 });
    failNext('stall');
    const decisions = await Promise.all(times(10, () => weir.check({ key: 'wk_a' })));
    expect(decisions.map(({ code }) => code)).toEqual(times(10, () => 'unavailable'));
    await until(() => requests()[0]?.isClosed);
    expect(batchSizes()).toEqual([10]);
  });

  test('waits while its request serves another, and the last to abort closes it', async () => {
    const weir = client();
    const controllers = times(2, () => new AbortController());
    const ended = [];
    failNext('stall');
    for (const controller of controllers) {
      weir.check({ key: 'wk_a' }, controller).catch((reason) => ended.push(reason));
    }
    await until(() => requests().length === 1);
    controllers[0].abort('first');
    await weir.check({ key: 'wk_b' });
    expect([ended, requests()[0].isClosed]).toEqual([[], false]);

    controllers[1].abort('second');
    await until(() => requests()[0].isClosed);
    expect(ended).toEqual(['first', 'second']);
  });

  test.each([
    [undefined, 'ok', 2],
    ['undecided', 'gone', 1],
  ])('in a shared request that meets %s gets %s, and %i are charged', async (fault, got, used) => {
    const key = await keyWith();
    const weir = client();
    const controller = new AbortController();
    let proceed;
    failNext(new Promise((resolve) => (proceed = resolve)));
    const leaving = weir.check({ key: key.secret }, controller).then(({ code }) => code, String);
    const staying = weir.check({ key: key.secret });
    await until(() => requests().length === 1);
    controller.abort('gone');
    proceed(fault);
    expect([await leaving, (await staying).code]).toEqual([got, 'ok']);
    expect((await balanceOf(key)).used).toBe(used);
  });
});

test('a key is known with the line end of the file that it came from', async () => {
  const key = await keyWith();
  const weir = client();
  await weir.acquire({ key: `${key.secret}\n` });
  await weir.withReservation({ key: `${key.secret}\r\n` }, () => {});
  await weir.charge({ key: ` ${key.secret}\n`, cost: 1 });
  expect((await balanceOf(key)).used).toBe(3);
  expect((await weir.check({ key: '\n' })).code).toBe('key_unknown');
});

test('charge throws unless the cost was recorded', async () => {
  const key = await keyWith([budget(5)], { status: 'disabled' });
  const weir = client({ whenUnavailable: 'allow' });
  await expect(weir.charge({ key: 'wk_unknown', cost: 1 })).rejects.toMatchObject({
    name: 'RefusedError',
    decision: { code: 'key_unknown' },
  });
  await weir.charge({ key: key.secret, cost: 8 });
  expect(await balanceOf(key)).toMatchObject({ used: 8, debt: 3 });
});

test('the fraction of an incurred cost is rounded up', async () => {
  const key = await keyWith();
  const weir = client();
  await weir.charge({ key: key.secret, cost: 0.2 });
  const { reservationId } = await weir.reserve({ key: key.secret, ttlMs: 60_000 });
  await weir.settle(reservationId, { permits: 9.5 });
  expect((await balanceOf(key)).used).toBe(11);
});

describe('acquire', () => {
  test('paces callers at the refill rate', async () => {
    const { secret: key } = await keyWith([bucket(1, 1, 10_000)]);
    const weir = client();
    const { decided, advance } = holdSleeps();
    const proceeded = [];
    const callers = times(4, (index) => weir.acquire({ key }).then(() => proceeded.push(index)));
    expect((await decided(4)).map(({ waitMs = 0 }) => waitMs)).toEqual([0, 10_000, 20_000, 30_000]);

    await advance(9999);
    expect(proceeded).toEqual([0]);
    await advance(1);
    expect(proceeded).toEqual([0, 1]);
    await advance(20_000);
    await Promise.all(callers);
    expect(proceeded).toEqual([0, 1, 2, 3]);
  });

  test('throws at once when the wait would be too long, or cannot help', async () => {
    const { secret: key } = await keyWith([bucket(1, 1, 3_600_000)]);
    const weir = client();
    await weir.acquire({ key });
    await expect(weir.acquire({ key })).rejects.toMatchObject({
      decision: { code: 'rate_limited' },
    });
    await expect(weir.acquire({ key, cost: 2, maxWaitMs: Infinity })).rejects.toThrow(RefusedError);
    const signal = AbortSignal.timeout(100);
    await expect(weir.acquire({ key, maxWaitMs: Infinity }, { signal })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
  });
});

describe('withReservation', () => {
  const failure = new Error('The work failed');

  test.each([
    ['settles at the cost that was set', 20, false, 20],
    ['settles as reserved when none was', undefined, false, 50],
    ['releases on a throw', undefined, true, 0],
    ['charges what was spent before a throw', 20, true, 20],
  ])('%s', async (_, cost, throws, used) => {
    const key = await keyWith();
    const outcome = await client()
      .withReservation({ key: key.secret, cost: 50 }, async ({ setCost }) => {
        expect((await balanceOf(key)).held).toBe(50);
        if (cost) setCost(cost);
        if (throws) throw failure;
        return 'result';
      })
      .catch((error) => error);
    expect(outcome).toBe(throws ? failure : 'result');
    expect(await balanceOf(key)).toMatchObject({ used, held: 0 });
  });

  test('extends the hold while the work runs, with its cost so far', async () => {
    const key = await keyWith();
    const weir = client();
    const request = { key: key.secret, ttlMs: 3000, onExpiry: 'charge' };
    await weir.withReservation(request, ({ decision, setCost }) => {
      setCost(7);
      return until(
        async () => (await weir.keys.holds(key.id)).items[0].expiresAt > decision.expiresAt,
      );
    });
    expect(setting.reported).toEqual([]);
    expect(
      setting.proxy.requests.flatMap(({ body }) => body?.calls ?? []).slice(0, 2),
    ).toMatchObject([{ reserve: { onExpiry: 'charge' } }, { extend: { cost: 7 } }]);
  });

  test.each([
    ['a good label', 'small', 'small', 0],
    ['a bad label', 'x'.repeat(999), 'large', 1],
  ])('settles after %s', async (_, model, shown, errors) => {
    const key = await keyWith();
    const weir = client();
    const request = { key: key.secret, cost: 50, labels: { model: 'large' } };
    await weir.withReservation(request, ({ setLabels }) => setLabels({ model }));
    expect(setting.reported).toHaveLength(errors);
    const { groups } = await weir.usage.get({
      keyId: key.id,
      period: 'current',
      groupBy: 'label.model',
    });
    expect(groups.find(({ cost }) => cost.permits === 50).id).toBe(shown);
  });

  test('refuses without a slot, or waits for one', async () => {
    const { secret: key } = await keyWith([concurrency(1)]);
    const weir = client();
    const work = jest.fn(() => 'done');
    const { reservationId } = await weir.reserve({ key, ttlMs: 600_000 });
    await expect(weir.withReservation({ key }, work)).rejects.toThrow(RefusedError);
    const waiting = weir.withReservation({ key, maxWaitMs: 50_000 }, work);
    await until(() => setting.proxy.requests.length >= 4);
    expect(work).not.toHaveBeenCalled();
    await weir.release(reservationId);
    expect(await waiting).toBe('done');
  });

  test('an abort while reserving leaves no hold', async () => {
    const key = await keyWith();
    const controller = new AbortController();
    const work = jest.fn();
    const running = client().withReservation({ key: key.secret }, work, controller);
    controller.abort('gone');
    await expect(running).rejects.toBe('gone');
    expect(work).not.toHaveBeenCalled();
    expect(await balanceOf(key)).toMatchObject({ used: 0, held: 0 });
  });

  test('an outage at the end loses neither the result nor the charge', async () => {
    const key = await keyWith();
    const result = await client({ retries: 0 }).withReservation(
      { key: key.secret },
      ({ setCost }) => {
        setCost(9);
        failNext('badGateway', 'undecided');
        return 'result';
      },
    );
    expect([result, setting.reported.length]).toEqual(['result', 1]);
    await until(async () => (await balanceOf(key)).used === 9);
  });

  test('a bad cost is settled as reserved, even if the work then throws', async () => {
    const key = await keyWith();
    const running = client().withReservation({ key: key.secret, cost: 50 }, ({ setCost }) => {
      setCost(NaN);
      throw failure;
    });
    await expect(running).rejects.toBe(failure);
    expect(setting.reported[0].message).toContain('NaN');
    expect(await balanceOf(key)).toMatchObject({ used: 50, held: 0 });
  });

  describe('in a job that ends during an outage', () => {
    async function runJob(faults, options, ending = '') {
      const key = await keyWith();
      const contents = `import { Weir } from '@weir/sdk';
        new Weir(${JSON.stringify({ timeoutMs: 20_000, retries: 0, ...options })})
          .withReservation({ keyId: '${key.id}' }, ({ setCost }) => setCost(9))
          .then(() => { ${ending} });`;
      const [{ text }] = buildSync({
        stdin: { contents, resolveDir: '.' },
        tsconfig: 'tsconfig.base.json',
        bundle: true,
        write: false,
      }).outputFiles;
      failNext(undefined, ...times(faults, () => 'badGateway'));
      const env = { WEIR_URL: setting.proxy.url, WEIR_TOKEN: ADMIN_TOKEN };
      const job = startChild(process.execPath, ['-e', text], { env });
      return { job, code: await job.exited, used: (await balanceOf(key)).used };
    }

    test('the process waits to settle, and no longer', async () => {
      expect(await runJob(3, { shutdownTimeoutMs: 1e9 })).toMatchObject({ code: 0, used: 9 });
    });

    test.each([
      ['its time is up', { shutdownTimeoutMs: 200 }, ''],
      ['it is told to exit', {}, 'process.exit(0)'],
    ])('the process fails and names the settlement if %s', async (_, options, ending) => {
      const { job, code, used } = await runJob(100, options, ending);
      expect([code, used]).toEqual([1, 0]);
      expect(job.output()).toMatch(/never confirmed the settlement of res_\S+ at 9\n/);
    });
  });
});

test("one end user's balance is read and reset by labels", async () => {
  const { id } = await keyWith([budget(10, 'day', { per: ['user'] })]);
  const weir = client();
  for (const user of [7, 8]) await weir.check({ keyId: id, labels: { user }, cost: 3 });
  await weir.keys.reset(id, 'allowance', { labels: { user: 7 } });
  const usedBy = async (user) => (await weir.keys.balance(id, { labels: { user } })).limits[0].used;
  expect([await usedBy(7), await usedBy(8)]).toEqual([0, 3]);
});
