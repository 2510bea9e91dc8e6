import { describeWith } from '@weir/testing/describe-with';
import { findProgram, TOOLBOXES_DIR } from '../../../tools/testing/programs.mjs';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { startWeirProcess, WEIR_BIN } from '@weir/testing/weir-process';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { convertLitellmPrices } from '../src/prices/litellm-prices';

const MANUAL = fs.readFileSync('docs/prices.md', 'utf8');
const FILE = /```yaml\n([^]*?)```/.exec(MANUAL)![1];
let server;

beforeAll(async () => (server = await startWeirProcess()));
afterAll(() => server.stop());

function weir(line: string, input = '') {
  const env = { WEIR_URL: server.url, WEIR_TOKEN: ADMIN_TOKEN };
  const options = { env, input, encoding: 'utf8', maxBuffer: 2 ** 24 } as const;
  return spawnSync(process.execPath, [WEIR_BIN, ...line.split(' ')], options);
}

test("the manual's file gives budgets in dollars, shows changed prices, and is exported", async () => {
  expect(weir('apply -f -', FILE).stdout).toContain('2 created');
  const key = weir(/KEY=\$\(weir (.*)\)/.exec(MANUAL)![1]).stdout.trim();
  const call = JSON.parse(/-d '([^]*?)'\n/.exec(MANUAL)![1].replace("'$KEY'", key));
  const { body } = await server.api.post('/v1/check', call).expect(200);
  expect(body.priced).toEqual({ meter: 'microUsd', amount: 450 });
  expect(body.limits.map(({ remaining }) => remaining)).toEqual([
    4_999_999_550, 799_999_550, 19_999_550,
  ]);

  expect(weir('apply -f - --dry-run', FILE.replace("'0.15'", '0.2')).stdout.split('\n', 4)).toEqual(
    [
      '~ priceList models',
      expect.stringMatching(/^ +- price .*small-1.*"0\.15"/),
      expect.stringMatching(/^ +\+ price .*small-1.*"0\.2"/),
      '',
    ],
  );
  const exported = weir('export').stdout;
  expect(exported).toMatch(/^priceLists:[^]*priceList: models/);
  expect(weir('apply -f - --check', exported).status).toBe(0);
});

describe('prices import', () => {
  it.each([
    [{ input_cost_per_token: -1e-6 }, 'input_cost_per_token is not an amount of 0 or more'],
    [{ input_cost_per_token: '0,1' }, 'input_cost_per_token is not an amount of 0 or more'],
    [{ input_cost_per_token: 9.499999999999999e-7 }, 'A rate has more digits than a list keeps'],
    [{ input_cost_per_token: 0, output_cost_per_image: 0.04 }, 'Not priced by the token'],
    [{ tiered_pricing: [{}, {}, {}] }, 'More than two tiers of rates'],
    [null, 'Not a model'],
  ])('leaves out %j', (entry, reason) => {
    const { prices, leftOut } = convertLitellmPrices({ m: entry });
    expect([prices, [...leftOut]]).toEqual([[], [[reason, ['m']]]]);
  });

  it("takes a star in a model's name for itself", () => {
    const [price] = convertLitellmPrices({ 'a/*': { output_cost_per_token: 0 } }).prices;
    expect(price).toEqual({
      when: { model: 'a/[*]' },
      rates: { outputTokens: '0', reasoningTokens: '0' },
    });
  });

  it.each([
    ['{"a": ', 'stdin is not JSON'],
    ['[1]', 'stdin has no model with a price'],
  ])('refuses %s', (text, cause) => {
    const stderr = expect.stringContaining(cause);
    expect(weir('prices import -', text)).toMatchObject({ status: 1, stdout: '', stderr });
  });
});

describeWith('litellm')("LiteLLM's own file", () => {
  it('is applied with every rate exact, and every other model named', async () => {
    const lib = path.join(TOOLBOXES_DIR, 'litellm/lib');
    const file = path.join(
      lib,
      fs.readdirSync(lib)[0],
      'site-packages/litellm/model_prices_and_context_window_backup.json',
    );
    const { stdout, stderr } = weir(`prices import ${file} --external-id litellm`);
    expect(stderr).toMatch(/Priced 3\d{3} models[^]*Not priced by the token: /);
    expect(weir('apply -f -', stdout).stdout).toMatch(/more, which --json shows\n\n1 created/);

    const [{ id }] = (await server.api.get('/v1/price-lists?externalId=litellm')).body.items;
    const { prices } = (await server.api.get(`/v1/price-lists/${id}`)).body;
    const input = JSON.stringify(prices);
    const wrong = execFileSync(findProgram('python'), ['apps/cli/test/compare_prices.py', file], {
      input,
    });
    expect(JSON.parse(String(wrong))).toEqual([]);

    const named = new Set(prices.map(({ when }) => when.model[0]));
    for (const [, model] of stdout.matchAll(/^# {3}(.*)$/gm)) named.add(model);
    const models = Object.keys(JSON.parse(fs.readFileSync(file, 'utf8')));
    expect(models.filter((model) => !named.has(model))).toEqual([]);
  });
});
