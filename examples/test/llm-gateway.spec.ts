import { Weir } from '@weir/sdk';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { execSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { createGateway } from '../llm-gateway/gateway';
import { limitsOf, limitsSharing } from '../llm-gateway/limits';
import { createModel } from '../llm-gateway/model';
import { PRICE_LIST } from '../llm-gateway/price-list';
import { runExample } from './run-example';

const ROOMY = { requestsPerMinute: 1000, tokensPerMinute: 1e6, usdPerMonth: 10, streams: 100 };
/** The prompt is 4 words at 3 µ$ each, and a word of the answer is 15 µ$. */
const priceOf = (words) => 4 * 3 + words * 15;

let server, weir, priceListId, model, gateway, url, pace, script;
beforeAll(async () => {
  server = await startWeirProcess();
  weir = new Weir({ url: server.url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
  priceListId = (await weir.priceLists.create(PRICE_LIST)).id;
  model = createModel((tokensSoFar) => pace(tokensSoFar));
  model.addHook('preHandler', async (_, reply) => {
    if (script) return reply.type('text/event-stream').send(Readable.from(script()));
  });
  gateway = createGateway(weir, await model.listen({ host: '127.0.0.1', port: 0 }));
  url = await gateway.listen({ host: '127.0.0.1', port: 0 });
});
afterAll(() => Promise.all([gateway.close(), model.close(), server.stop()]));
beforeEach(() => {
  pace = async () => {};
  script = undefined;
});
afterEach(() => jest.restoreAllMocks());

const stallAfter = (words) =>
  (pace = (sent) => (sent < words ? Promise.resolve() : new Promise(() => {})));
const createOrganisation = (allowance) =>
  weir.tenants.create({
    name: 'Organisation',
    priceListId,
    limits: limitsOf({ ...ROOMY, ...allowance }),
  });
const createKey = (organisation, allowance) =>
  weir.keys.create({
    tenantId: organisation.id,
    name: 'Key',
    limits: limitsOf({ ...ROOMY, ...allowance }),
  });

/** Starts a completion of up to 10 words. */
async function chat(key, fields = {}, connection = new AbortController()) {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key.secret}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      messages: [{ role: 'user', content: 'What is a weir?' }],
      max_tokens: 10,
      ...fields,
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

/** The organisation's spend, once no stream is open. */
async function settledSpend(organisation) {
  await until(async () => (await weir.tenants.holds(organisation.id)).total === 0, 10_000);
  const { limits } = await weir.tenants.balance(organisation.id);
  const [spend, streams] = ['spend', 'streams'].map((name) =>
    limits.find((limit) => limit.name === name),
  );
  expect([spend.held, spend.debt, streams.remaining]).toEqual([0, 0, streams.quota]);
  return spend.used;
}

test('a whole stream is charged its true cost', async () => {
  const organisation = await createOrganisation();
  const response = await chat(await createKey(organisation));
  expect(response.headers.get('ratelimit')).toContain('"tenant.spend"');
  expect(await response.text()).toMatch(/"A ".*\[DONE\]\n\n$/s);
  expect(await settledSpend(organisation)).toBe(priceOf(10));
});

test('a model is refused until the list has its price', async () => {
  const { id } = await weir.priceLists.create(PRICE_LIST);
  const organisation = await createOrganisation();
  await weir.tenants.update(organisation.id, { priceListId: id });
  const key = await createKey(organisation);
  expect(await (await chat(key, { model: 'new-1' })).json()).toMatchObject({ code: 'unpriced' });
  await weir.priceLists.update(id, {
    prices: [{ rates: { inputTokens: '0.15', outputTokens: '0.6' } }],
  });
  await (await chat(key, { model: 'new-1' })).text();
  expect(await settledSpend(organisation)).toBe(7);
});

test('clients that disconnect mid-stream leak nothing, and cannot overspend', async () => {
  stallAfter(3);
  const organisation = await createOrganisation({ usdPerMonth: 0.002, streams: 5 });
  const keys = [
    await createKey(organisation, { streams: 3 }),
    await createKey(organisation, { streams: 3 }),
  ];
  const admitted = [];
  do {
    const responses = await Promise.all(
      Array.from({ length: 12 }, (_, index) => chat(keys[index % 2])),
    );
    const streams = responses.filter(({ status }) => status === 200);
    expect(responses.filter(({ status }) => status === 429)).toHaveLength(12 - streams.length);
    await Promise.all(streams.map((stream) => stream.disconnectAfter(3)));
    admitted.push(streams.length);
    expect(await settledSpend(organisation)).toBe(
      admitted.reduce((sum, count) => sum + count) * priceOf(3),
    );
  } while (admitted.at(-1) > 0);

  // Each holds 285 µ$ of the 2000 and spends 57: slots bind at first, then the budget.
  expect(admitted).toEqual([5, 5, 5, 4, 3, 2, 2, 1, 1, 1, 1, 1, 0]);
  expect(await (await chat(keys[0])).json()).toMatchObject({
    code: 'budget_exhausted',
    'violated-policies': ['tenant.spend'],
  });
  const query = { tenantId: organisation.id, period: 'current' };
  await until(async () => (await weir.usage.get(query)).totals.cost.microUsd === 31 * priceOf(3));
});

test.each([
  ['requests', { requestsPerMinute: 1 }],
  ['tokens', { tokensPerMinute: 55 }],
  ['spend', { usdPerMonth: 0.0003 }],
  ['streams', { streams: 1 }],
])("a key's limit on %s refuses its second stream", async (name, allowance) => {
  stallAfter(1);
  const key = await createKey(await createOrganisation(), allowance);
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
  const organisation = await createOrganisation();
  const response = await chat(await createKey(organisation));
  expect(response.status).toBe(words ? 200 : 502);
  failure.now();
  expect(await settledSpend(organisation)).toBe(price);
  await until(() => logged.mock.calls.length === 1);
});

describe("another model's stream", () => {
  const USAGE = '{"usage":{"prompt_tokens":4,"completion_tokens":4}}';
  // 12 bytes, so 3 tokens by estimate. The prompt's 15 bytes are 4.
  const TEXT = 'data: {"choices":[{"delta":{"content":"A weir holds"}}],"usage":null}\n\n';

  test.each([
    ['no space after data:', [`data:${USAGE}\n\n`], 4],
    ['CRLF, a comment and a name', [`: hello\r\nevent: chunk\r\ndata: ${USAGE}\r\n\r\n`], 4],
    ['an event of two lines', [`data: {\ndata: ${USAGE.slice(1)}\n\n`], 4],
    ['usage only at its end', [TEXT, `data: ${USAGE}\n\n`, 'data: [DONE]\n\n'], 4],
    ['no usage', [TEXT, 'data: [DONE]\n\n'], 3],
    ['more text than max_tokens allows', Array(5).fill(TEXT), 10],
  ])('with %s is relayed as it is, and charged', async (_, pieces, words) => {
    script = () => pieces;
    const organisation = await createOrganisation();
    const response = await chat(await createKey(organisation));
    expect(await response.text()).toBe(pieces.join(''));
    expect(await settledSpend(organisation)).toBe(priceOf(words));
  });

  test('that is cut before its usage is charged by its text', async () => {
    jest.spyOn(console, 'error').mockImplementation(() => {});
    let cut;
    script = async function* () {
      yield TEXT;
      await new Promise((_, reject) => (cut = reject));
    };
    const organisation = await createOrganisation();
    const response = await chat(await createKey(organisation));
    await response.body.getReader().read();
    cut(new Error('Out of memory'));
    expect(await settledSpend(organisation)).toBe(priceOf(3));
  });
});

test('a client that leaves before the first token pays for its prompt', async () => {
  const connection = new AbortController();
  pace = () => new Promise(() => connection.abort());
  const organisation = await createOrganisation();
  await expect(chat(await createKey(organisation), {}, connection)).rejects.toThrow('aborted');
  expect(await settledSpend(organisation)).toBe(priceOf(0));
});

describe('within an organisation', () => {
  const AMPLE = {
    usdPerTeam: 1,
    usdOfTeams: {},
    dailyTokensPerUser: 1e6,
    dailyLargeTokensPerUser: 1e6,
  };

  /** Gives a function that completes a chat as a team, and tells which limits refused it. */
  async function sharing(shares) {
    const limits = [...limitsOf(ROOMY), ...limitsSharing({ ...AMPLE, ...shares })];
    const organisation = await weir.tenants.create({ name: 'Organisation', priceListId, limits });
    async function refusersOf(team, fields) {
      const key = await weir.keys.create({
        tenantId: organisation.id,
        name: team,
        labels: { team },
      });
      const response = await chat(key, fields);
      const body = await response.text();
      await settledSpend(organisation);
      return response.ok ? [] : JSON.parse(body)['violated-policies'];
    }
    return { organisation, refusersOf };
  }

  test("a team's keys share its budget, and one team has more", async () => {
    const { refusersOf } = await sharing({ usdPerTeam: 0.0003, usdOfTeams: { research: 1 } });
    expect(await refusersOf('support')).toEqual([]);
    expect(await refusersOf('support')).toEqual(['tenant.team-spend']);
    for (const team of ['sales', 'research', 'research'])
      expect(await refusersOf(team)).toEqual([]);
  });

  test('a user who has had enough of large models can use a small one, and spend is told by both', async () => {
    const { organisation, refusersOf } = await sharing({
      dailyLargeTokensPerUser: 60,
      dailyTokensPerUser: 80,
    });
    const ask = (user, model) => refusersOf('support', { user, model });
    expect(await ask('u_1', 'large-1')).toEqual([]);
    expect(await ask('u_1', 'large-1')).toEqual(['tenant.user-daily-large']);
    expect(await ask('u_1', 'small-1')).toEqual([]);
    expect(await ask('u_1', 'small-1')).toEqual(['tenant.user-daily']);
    expect(await ask('u_2', 'large-1')).toEqual([]);

    const query = {
      tenantId: organisation.id,
      period: 'current',
      groupBy: 'label.team,label.model',
    };
    await until(
      async () => (await weir.usage.get(query)).totals.cost.microUsd === 11 * priceOf(10),
    );
    const { groups } = await weir.usage.get(query);
    expect(
      Object.fromEntries(groups.map(({ ids, cost }) => [ids.join(' '), cost.microUsd])),
    ).toEqual({
      'support large-1': 10 * priceOf(10),
      'support small-1': priceOf(10),
    });
  });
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
