import { Weir } from '@weir/sdk';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { WEIR_BIN } from '@weir/testing/weir-process';
import { parse } from 'csv-parse/sync';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { startWeir } from '../../apps/api/test/harness';
import { invoiceLinesOf } from '../billing/invoice-lines';
import { PLANS } from '../billing/plans';

const SECTIONS = fs.readFileSync('docs/billing.md', 'utf8').split(/^## /m);
const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

let server, weir: Weir;
beforeAll(async () => {
  server = await startWeir();
  weir = new Weir({ url: server.url, token: ADMIN_TOKEN, timeoutMs: 20_000 });
});
afterAll(() => server.stop());

/** The code under a heading. If that has a date, the clock goes to its noon. */
function turnTo(title: string): string {
  const section = SECTIONS.find((text) => text.split('\n')[0].endsWith(title));
  const [day] = /^\d+ \w+/.exec(section) ?? [];
  if (day) server.clock.set(`${day} 2027 12:00 UTC`);
  return /```\w+\n([^]*?)```/.exec(section)[1];
}

/** What the page's code has declared so far. */
const page = { payment: { id: 'ch_1' } };
async function follow(title: string) {
  const code = turnTo(title);
  const declared = [...code.matchAll(/^const (?:\{ )?(\w+)/gm)].map(([, name]) => name);
  const run = new AsyncFunction('weir', ...Object.keys(page), `${code} return { ${declared} };`);
  Object.assign(page, await run(weir, ...Object.values(page)));
}

async function command(args: string[], input = '') {
  const env = { WEIR_URL: server.url, WEIR_TOKEN: ADMIN_TOKEN };
  const running = promisify(execFile)(process.execPath, [WEIR_BIN, ...args], { env });
  running.child.stdin.end(input);
  return (await running).stdout;
}

const call = (cost: number, key = page.liveKey) => weir.check({ key: key.secret, cost });
const balance = async (id = page.acme.id) =>
  Object.fromEntries((await weir.tenants.balance(id)).limits.map((one) => [one.name, one]));
const msUntil = (day: string) => Date.parse(day) - server.clock.nowMs();

test("the billing page's recipes give its figures", async () => {
  const pricing = turnTo('The plans');
  await command(['apply', '-f', '-'], pricing);
  expect((await weir.apply(PLANS)).changes).toEqual([]);

  await follow('a free trial');
  const { planId, nextPlan } = page.acme;
  const undecided = await weir.tenants.create({ name: 'Undecided', planId, nextPlan });
  await weir.check({ tenantId: undecided.id, cost: 5000 });
  await call(5000);
  await follow('test keys');
  expect(await call(700, page.testKey)).toMatchObject({ allowed: true });
  expect((await balance()).included.remaining).toBe(5000);

  await follow('subscribing');
  expect((await balance()).included).toMatchObject({
    remaining: 100_000,
    resetMs: msUntil('2027-02-20'),
  });
  await follow('a payment');
  await call(110_000);
  await follow('a refund');
  expect(page.voided).toBe(10_000);
  expect((await balance(undecided.id)).included).toMatchObject({ remaining: 1000, debt: 0 });

  await follow('a spending cap');
  expect([(await call(12_500)).code, (await call(1)).code]).toEqual(['ok', 'budget_exhausted']);
  await follow('a downgrade');

  const shown = JSON.parse(turnTo('the invoice'));
  const filter = { tenantId: page.acme.id, period: 'previous' };
  const [statement] = (await weir.statements.page(filter)).items;
  expect(statement).toMatchObject({ ...shown, final: true });
  expect(invoiceLinesOf(statement)).toMatchObject([{ cents: 2500 }]);
  expect(Object.keys(await balance())).toEqual(['included', 'credit']);

  const [, ...args] = turnTo('a dispute').split(' > ')[0].split(' ');
  const logged = parse<object>(await command(args), { columns: true });
  expect(logged.map((row) => row['paidBy.overage'])).toEqual(['0', '12500']);

  await command(['apply', '-f', '-'], pricing + turnTo('an annual plan').replace(/^/gm, '  '));
  await weir.tenants.update(page.acme.id, {
    planId: await page.plan('annual'),
    restartMonth: true,
  });
  expect(await balance()).toMatchObject({
    included: { remaining: 1_200_000, resetMs: msUntil('2028-03-01') },
    overage: { quota: 12_500, resetMs: msUntil('2027-04-01') },
  });
});
