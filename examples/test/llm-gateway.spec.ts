import { Weir } from '@weir/sdk';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { execSync } from 'node:child_process';
import { createGateway } from '../llm-gateway/gateway';
import { createModel } from '../llm-gateway/model';
import { limitsOf } from '../llm-gateway/pricing';
import { runExample } from './run-example';

const ROOMY = { requestsPerMinute: 1000, tokensPerMinute: 1e6, usdPerMonth: 10, streams: 100 };
/** The prompt is 4 words at 3 µ$ each, and a word of the answer is 15 µ$. */
const priceOf = (words) => 4 * 3 + words * 15;

let server, weir, model, gateway, url, pace;
beforeAll(async () => {
  server = await startWeirProcess();
  weir = new Weir({ url: server.url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
  model = createModel((tokensSoFar) => pace(tokensSoFar));
  gateway = createGateway(weir, await model.listen({ host: '127.0.0.1', port: 0 }));
  url = await gateway.listen({ host: '127.0.0.1', port: 0 });
});
afterAll(() => Promise.all([gateway.close(), model.close(), server.stop()]));
beforeEach(() => void (pace = async () => {}));
afterEach(() => jest.restoreAllMocks());

const stallAfter = (words) =>
  (pace = (sent) => (sent < words ? Promise.resolve() : new Promise(() => {})));
const createTeam = (allowance) =>
  weir.tenants.create({ name: 'Team', limits: limitsOf({ ...ROOMY, ...allowance }) });
const createKey = (team, allowance) =>
  weir.keys.create({
    tenantId: team.id,
    name: 'Key',
    limits: limitsOf({ ...ROOMY, ...allowance }),
  });

/** Starts a completion of up to 10 words. */
async function chat(key) {
  const connection = new AbortController();
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key.secret}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      messages: [{ role: 'user', content: 'What is a weir?' }],
      max_tokens: 10,
    }),
    signal: connection.signal,
  });
  async function disconnectAfter(words) {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let seen = ''; !seen.includes(`"completion_tokens":${words}}`);)
      seen += (await reader.read()).value;
    connection.abort();
  }
  return Object.assign(response, { disconnectAfter });
}

/** The team's spend, once no stream is open. */
async function settledSpend(team) {
  await until(async () => (await weir.tenants.holds(team.id)).total === 0, 10_000);
  const { limits } = await weir.tenants.balance(team.id);
  const [spend, streams] = ['spend', 'streams'].map((name) =>
    limits.find((limit) => limit.name === name),
  );
  expect([spend.held, spend.debt, streams.remaining]).toEqual([0, 0, streams.quota]);
  return spend.used;
}

test('a whole stream is charged its true cost', async () => {
  const team = await createTeam();
  const response = await chat(await createKey(team));
  expect(response.headers.get('ratelimit')).toContain('"tenant.spend"');
  expect(await response.text()).toMatch(/"A ".*\[DONE\]\n\n$/s);
  expect(await settledSpend(team)).toBe(priceOf(10));
});

test('clients that disconnect mid-stream leak nothing, and cannot overspend', async () => {
  stallAfter(3);
  const team = await createTeam({ usdPerMonth: 0.002, streams: 5 });
  const keys = [await createKey(team, { streams: 3 }), await createKey(team, { streams: 3 })];
  const admitted = [];
  do {
    const responses = await Promise.all(
      Array.from({ length: 12 }, (_, index) => chat(keys[index % 2])),
    );
    const streams = responses.filter(({ status }) => status === 200);
    expect(responses.filter(({ status }) => status === 429)).toHaveLength(12 - streams.length);
    await Promise.all(streams.map((stream) => stream.disconnectAfter(3)));
    admitted.push(streams.length);
    expect(await settledSpend(team)).toBe(
      admitted.reduce((sum, count) => sum + count) * priceOf(3),
    );
  } while (admitted.at(-1) > 0);

  // Each holds 285 µ$ of the 2000 and spends 57: slots bind at first, then the budget.
  expect(admitted).toEqual([5, 5, 5, 4, 3, 2, 2, 1, 1, 1, 1, 1, 0]);
  expect(await (await chat(keys[0])).json()).toMatchObject({
    code: 'budget_exhausted',
    'violated-policies': ['tenant.spend'],
  });
  const query = { tenantId: team.id, period: 'current' };
  await until(async () => (await weir.usage.get(query)).totals.cost.microUsd === 31 * priceOf(3));
});

test.each([
  ['requests', { requestsPerMinute: 1 }],
  ['tokens', { tokensPerMinute: 55 }],
  ['spend', { usdPerMonth: 0.0003 }],
  ['streams', { streams: 1 }],
])("a key's limit on %s refuses its second stream", async (name, allowance) => {
  stallAfter(1);
  const key = await createKey(await createTeam(), allowance);
  const [first, second] = [await chat(key), await chat(key)];
  expect([first.status, second.status]).toEqual([200, 429]);
  expect((await second.json())['violated-policies']).toEqual([name]);
  await first.disconnectAfter(1);
});

test.each([
  [0, 0],
  [2, priceOf(2)],
])('a model that fails after %i words costs %i µ$', async (words, price) => {
  const logged = jest.spyOn(console, 'error').mockImplementation(() => {});
  const failure = {};
  const failed = new Promise(
    (_, reject) => (failure.now = () => reject(new Error('Out of memory'))),
  );
  pace = async (sent) => {
    if (words === 0) failure.now();
    if (sent === words) await failed;
  };
  const team = await createTeam();
  const response = await chat(await createKey(team));
  expect(response.status).toBe(words ? 200 : 502);
  failure.now();
  expect(await settledSpend(team)).toBe(price);
  await until(() => logged.mock.calls.length === 1);
});

test('the example starts, and the curl that it prints works', async () => {
  const example = runExample('llm-gateway', {
    WEIR_URL: server.url,
    WEIR_TOKEN: ADMIN_TOKEN,
    GATEWAY_PORT: '0',
  });
  try {
    const [command] = await example.printed(/curl .*\n.*'\n/);
    expect(execSync(command, { encoding: 'utf8', stdio: 'pipe' })).toMatch(
      /^HTTP\/1.1 200.*\[DONE\]/s,
    );
  } finally {
    await example.stop();
  }
});
