// The Python SDK is held to the same table.
import { httpRefusal, keyFromHeaders, rateLimitFields } from '@weir/sdk';
import { quota } from '@weir/sdk/express';
import { freePort } from '@weir/testing/child';
import { budget } from '@weir/testing/limits';
import { useWeir } from './setting';
import cases from './shared-cases.json';

const setting = useWeir();

test.each(cases.headers)('headers: $name', ({ decision, fields }) => {
  expect(rateLimitFields(decision)).toEqual(fields);
});

test.each(cases.refusals)('$code is $status', (problem) => {
  const refusal = httpRefusal({ code: problem.code, retryAfterMs: null, limits: [] });
  expect(refusal).toMatchObject({ status: problem.status, problem });
});

test.each(cases.keys)('the key in $headers is $key', ({ headers, key }) => {
  expect(keyFromHeaders(headers) ?? null).toBe(key);
});

test.each(cases.quotaOptions)('$name works: $works', ({ option, value, works }) => {
  const setUp = () => quota(setting.client(), { [option]: value });
  if (works) expect(setUp()).toBeInstanceOf(Function);
  else expect(setUp).toThrow(`${option} must be`);
});

test.each(cases.costs)('setting $costs charges $used', async ({ costs, used, throws }) => {
  const key = await setting.keyWith([budget(1000)]);
  const error = await setting
    .client()
    .withReservation({ key: key.secret, cost: 50 }, ({ setCost }) => costs.forEach(setCost))
    .catch((thrown) => thrown);
  expect(error?.code).toBe(throws ? 'invalid_request' : undefined);
  expect(await setting.balanceOf(key)).toMatchObject({ used, held: 0 });
});

const CALLS = {
  check: (weir, request) => weir.check(request),
  acquire: (weir, request) => weir.acquire(request),
  reserve: (weir, request) => weir.withReservation(request, ({ decision }) => decision),
  charge: (weir, request) => weir.charge(request),
  read: (weir, _, key) => weir.keys.get(key.id),
  write: (weir) => weir.apply({ plans: [] }),
  grant: (weir, _, key) =>
    weir.keys.grant(key.id, { limitName: 'allowance', amount: 1, idempotencyKey: 'once' }),
};

test.each(cases.calls)('$name', async ({ call, request, options, faults, expected }) => {
  const key = await setting.keyWith([budget(100)]);
  const closed = faults === 'closed';
  if (!closed) setting.proxy.faults.push(...faults);
  const url = closed ? `http://127.0.0.1:${await freePort()}` : setting.proxy.url;
  const sent = jest.fn(fetch);
  const weir = setting.client({ url, fetch: sent, ...options });

  const outcome = await CALLS[call](weir, { key: key.secret, cost: 10, ...request }, key).then(
    ({ allowed, code }) => (code ? `${allowed ? 'allowed' : 'refused'} ${code}` : 'done'),
    (error) => `${error.name} ${(error.decision ?? error).code}`,
  );
  expect({
    outcome,
    attempts: sent.mock.calls.length,
    used: (await setting.balanceOf(key)).used,
    reported: setting.reported.length,
  }).toEqual(expected);
});
