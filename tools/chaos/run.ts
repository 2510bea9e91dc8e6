import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '../testing/api-client';
import { importKeys, useOnce } from '../testing/key-population';
import { budget } from '../testing/limits';
import type { Env } from '../testing/stores';
import { until } from '../testing/until';
import { type Account, openAccounts, type Tenant } from './accounts';
import { audit } from './audit';
import { Callers } from './callers';
import { deploy, type Deployment, type SetUp } from './deployment';
import { isWithoutPostgres, spellsOf } from './members';
import { seededRandom } from './random';
import { type Round, scheduleOf } from './schedule';

export interface ChaosOptions {
  setUp: SetUp;
  faults: number;
  seed: number;
  /** Further keys with balances, which every recovery must restore. */
  keys: number;
  settings: Env;
  onRound?(round: Round, resumeMs: number): void;
}

export type ChaosReport = Awaited<ReturnType<typeof drive>>;

const LEAD_IN_MS = 100;
const RUSH_MS = 30;
/** Degraded charges and rollbacks may reach the books this long after `completeThrough`. */
const HAND_IN_MS = 4000;

async function waitForUsage({ serving }: Deployment, tenantId: string) {
  const since = new Date().toISOString();
  for (const { api } of serving) {
    await until(
      async () => (await api.get(`/v1/usage?tenantId=${tenantId}`)).body.completeThrough >= since,
    );
  }
}

async function addCrowd(api: ApiClient, keys: number) {
  const plan = await api.create('/v1/plans', { name: 'Crowd', limits: [budget(1e9, 'lifetime')] });
  const crowd = await api.create('/v1/tenants', { name: 'Crowd' });
  // On a busy machine, either can miss the default timeout.
  const secrets = await until(() => importKeys(api, crowd.id, plan.id, keys), 120_000);
  await until(() => useOnce(api, secrets).then(() => true), 120_000);
}

/** Answers how long it took every process to decide again, once what was broken was back. */
async function play(round: Round, deployment: Deployment, callers: Callers): Promise<number> {
  await sleep(LEAD_IN_MS);
  if (round.dropsCalls) await until(() => callers.unsureInFlight === 0);
  callers.isRushing = true;
  await sleep(RUSH_MS);
  callers.isRushing = false;
  await round.inject(deployment);
  const backAt = Date.now();
  await until(() => callers.servedSince(backAt));
  const resumeMs = Date.now() - backAt;
  await until(() => !deployment.serving.some(isWithoutPostgres));
  return resumeMs;
}

async function drive(deployment: Deployment, options: ChaosOptions) {
  const api = () => deployment.serving[0].api;
  const tenants: Tenant[] = [];
  for (const onOutage of ['deny', 'local'])
    tenants.push(await api().create('/v1/tenants', { name: onOutage, onOutage }));
  await addCrowd(api(), options.keys);

  const random = seededRandom(options.seed);
  const rounds = scheduleOf(options.setUp, options.faults, random);
  const accounts: Account[] = [];
  const callers = new Callers(deployment.serving, tenants, seededRandom(options.seed + 1));
  const postgresFaults: { from: number; to: number }[] = [];
  let slowestResumeMs = 0;
  try {
    for (const round of rounds) {
      const opening = tenants.map((tenant) =>
        until(() => openAccounts(api(), tenant, round, random)),
      );
      const fresh = (await Promise.all(opening)).flat();
      await deployment.target(tenants[random(tenants.length)].id);
      // A budget that was spent earlier is called too: it must stay spent.
      const spent = accounts.findLast(({ cost, amount, degraded }) => cost >= amount && !degraded);
      callers.accounts = spent ? [...fresh, spent] : fresh;
      callers.round = round;
      accounts.push(...fresh);

      const from = Date.now();
      const resumeMs = await play(round, deployment, callers);
      if (round.strikesPostgres) postgresFaults.push({ from, to: Date.now() });
      slowestResumeMs = Math.max(slowestResumeMs, resumeMs);
      options.onRound?.(round, resumeMs);
      // What a dead process left uncommitted is only in Redis, which the next round may strike.
      const dead = deployment.members.filter(({ killedAt }) => killedAt > from);
      if (dead.some(isWithoutPostgres)) await waitForUsage(deployment, tenants[0].id);
    }
  } finally {
    await callers.stop();
  }

  await waitForUsage(deployment, tenants[0].id);
  const look = () => until(() => audit(api(), accounts), 120_000);
  let findings = await look();
  if (findings.details.length + findings.lostToThreeFaults > 0)
    findings = await sleep(HAND_IN_MS).then(look);
  const slowSpells = deployment.members
    .flatMap(spellsOf)
    .filter(
      (spell) => !postgresFaults.some(({ from, to }) => from <= spell.from && spell.from <= to),
    );
  return {
    rounds,
    ...callers.seen,
    ...findings,
    failed: callers.failures.length,
    details: [...findings.details, ...callers.failures],
    slowSpells: slowSpells.length,
    slowestResumeMs,
  };
}

function saveLogs({ members }: Deployment): string {
  const file = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'weir-chaos-')), 'weir.log');
  fs.writeFileSync(file, members.map((member) => member.output()).join('\n'));
  return `The processes' logs are in ${file}.`;
}

/** Drives callers through a seeded schedule of faults, then audits what they were told. */
export async function runChaos(options: ChaosOptions): Promise<ChaosReport> {
  const deployment = await deploy(options.setUp, options.settings);
  try {
    const report = await drive(deployment, options);
    if (report.details.length > 0) report.details.push(saveLogs(deployment));
    return report;
  } catch (cause) {
    throw new Error(`${cause}. ${saveLogs(deployment)}`, { cause });
  } finally {
    await deployment.destroy();
  }
}
