// npm run bench -- [--rounds 15] [--seconds 2] [--sustain 90] [--only check,batch]
import { Redis } from 'ioredis';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { startPostgres } from '../../testing/postgres-server';
import { findProgram } from '../../testing/programs.mjs';
import { startRedis } from '../../testing/redis-server';
import { buildReleases, LAST_FORMAT, releaseOf } from '../../upgrade/releases';
import { install, type Installation } from './installation';
import { p99AtRate } from './loads';
import { startPeer, startTraefik } from './peers';
import {
  median,
  printRates,
  printReport,
  printTails,
  type Round,
  type Sample,
  type Tails,
} from './report';
import { checkRequests } from './requests';
import { cpuMicroseconds, peakMegabytes, untilIdle } from './resources';
import { type Scenario, scenariosFor } from './scenarios';

const KEY_COUNT = 10_000;
const LARGE_KEY_COUNT = 100_000;
/** Each heat has rounds of its own, so that no row pays for compacting the usage of far faster ones. */
const HEATS = [
  ['empty', 'traefik', 'throttler', 'flexible', 'check', 'background', 'gate', 'hot'],
  ['check', 'refused', 'labelled', 'separate', 'chain'],
  ['unpriced', 'priced'],
  ['flexible', 'batch', 'backgroundBatch', 'releasedBatch', 'compact'],
  ['fetch', 'sdk', 'pairs', 'releasedPairs'],
  ['libraryHot', 'sdkHot', 'releasedSdkHot', 'library', 'sdkMany'],
  ['small', 'large'],
];
/** Precedes every measure: a Node server that has idled is slower for its first seconds. */
const WARM_UP_SECONDS = 1;

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '15' },
    seconds: { type: 'string', default: '2' },
    sustain: { type: 'string', default: '90' },
    only: { type: 'string' },
  },
});
const seconds = Number(values.seconds);
if (!['wrk', 'postgres', 'redis'].every(findProgram)) {
  console.error('The benchmark needs Linux, and: apt-get install wrk postgresql redis-server');
  process.exit(1);
}

const scratchDir = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-bench-'));
const [postgres, redis] = await Promise.all([startPostgres({}), startRedis()]);
const installations = new Map<string, Installation>();

/** Each is made once. The large one has a Redis database to itself, where its memory is read. */
async function installed(name: string, keyCount: number, env = {}, bin?: string) {
  if (!installations.has(name)) {
    const redisUrl = `${redis.url}/${name === 'large' ? 1 : 0}`;
    installations.set(name, await install(postgres.url, redisUrl, keyCount, env, bin));
  }
  return installations.get(name);
}
const weir = await installed('default', KEY_COUNT);
const others = {
  largeWeir: () => installed('large', LARGE_KEY_COUNT),
  backgroundWeir: () => installed('background', KEY_COUNT, { WEIR_COMMIT: 'background' }),
  async releasedWeir() {
    await buildReleases();
    return installed('released', KEY_COUNT, {}, releaseOf(LAST_FORMAT).bin);
  },
};
const peers = {
  empty: await startPeer('empty', redis.url),
  flexible: await startPeer('flexible', redis.url),
  throttler: await startPeer('throttler', redis.url),
  traefik: await startTraefik(redis.port, scratchDir),
};
const inCaller = new Redis(redis.url, { enableAutoPipelining: true });
const setUps = scenariosFor({ weir, ...others, redis: inCaller, ...peers }, scratchDir);
const scenarios: Record<string, Scenario> = {};

async function finishWriting(): Promise<void> {
  for (const one of installations.values()) await one.finishWriting({ rolledUp: !values.only });
}

/** CPU time includes the writing that a run leaves behind. */
async function measure(scenario: Scenario, duration = seconds, rolledUp = false): Promise<Sample> {
  const installation = [...installations.values()].find(
    (candidate) => candidate === scenario.server,
  );
  const pids = [scenario.server?.pid ?? 0, redis.pid(), postgres.pid()];
  await untilIdle([postgres.pid(), ...[...installations.values()].map(({ pid }) => pid)], 0.2);
  await scenario.run(WARM_UP_SECONDS);
  const before = pids.map(cpuMicroseconds);
  const load = await scenario.run(duration);
  await installation?.finishWriting({ rolledUp });
  const [server, inRedis, inPostgres] = pids.map(
    (pid, index) => (cpuMicroseconds(pid) - before[index]) / load.calls,
  );

  // Weir compacts usage once a minute. A peer's run that it fell into is run again.
  const postgresShare = (inPostgres * load.calls) / (load.seconds * 1e6);
  if (!installation && postgresShare > 0.04) return measure(scenario, duration);
  return {
    perSecond: load.calls / load.seconds,
    cpu: { server, redis: inRedis, postgres: inPostgres },
  };
}

/** Runs long enough to include compaction, which short rounds mostly miss. */
async function sustain(): Promise<Record<string, Sample>> {
  const samples = {};
  await finishWriting();
  for (const name of ['flexible', 'check', 'large'].filter((name) => name in scenarios)) {
    samples[`${scenarios[name].title}, for ${values.sustain} s`] = await measure(
      scenarios[name],
      Number(values.sustain),
      true,
    );
  }
  return samples;
}

/** Each row in turn, round after round. */
async function playHeat(heat: string[]): Promise<Round[]> {
  const names = heat.filter((name) => name in scenarios);
  const hasMore = (other: string[]) =>
    other !== heat &&
    names.every((name) => other.includes(name)) &&
    names.length < other.filter((name) => name in scenarios).length;
  if (names.length === 0 || HEATS.some(hasMore)) return [];
  await finishWriting();
  // Each server's first compilation.
  for (const name of names) await scenarios[name].run(3 * WARM_UP_SECONDS);
  const rounds: Round[] = [];
  while (rounds.length < Number(values.rounds)) {
    const round: Round = {};
    // Back and forth, so that no row always meets the jobs that another has left.
    for (const name of rounds.length % 2 === 0 ? names : names.toReversed())
      round[name] = await measure(scenarios[name]);
    rounds.push(round);
  }
  console.error(`Measured ${names.join(', ')}`);
  return rounds;
}

async function measureTails(perSecond: number): Promise<Tails[]> {
  await finishWriting();
  const checks = checkRequests(weir.token, weir.keys);
  const p99Of = async ({ url }: { url: string }) => {
    await p99AtRate(url, checks, perSecond, WARM_UP_SECONDS);
    return p99AtRate(url, checks, perSecond, seconds);
  };
  const rounds: Tails[] = [];
  while (rounds.length < Number(values.rounds)) {
    rounds.push({ flexible: await p99Of(peers.flexible), weir: await p99Of(weir) });
    await weir.finishWriting();
  }
  return rounds;
}

async function printMemory(largeWeir: Installation): Promise<void> {
  const largeState =
    "redis.call('SELECT', 1) return redis.call('MEMORY', 'USAGE', redis.call('KEYS', '*:state')[1], 'SAMPLES', 0)";
  const bytesPerKey = Number(await redis.send('eval', largeState, 0)) / LARGE_KEY_COUNT;
  console.log(
    `With 100,000 keys: the process peaked at ${Math.round(peakMegabytes(largeWeir.pid))} MB, and Redis holds ${Math.round(bytesPerKey)} bytes a key`,
  );
}

try {
  for (const name of values.only?.split(',') ?? Object.keys(setUps)) {
    if (!setUps[name]) throw new Error(`--only takes some of ${Object.keys(setUps).join(', ')}`);
    scenarios[name] = await setUps[name]();
  }
  const heats: Round[][] = [];
  for (const heat of HEATS) heats.push(await playHeat(heat));
  printReport(heats, scenarios);
  if (!values.only) {
    printTails(await measureTails(median(heats[0].map(({ flexible }) => flexible.perSecond)) / 2));
  }
  if (Number(values.sustain) > 0)
    printRates(Object.entries(await sustain()).map(([title, sample]) => [title, [sample]]));

  if (scenarios.large) await printMemory(installations.get('large'));

  for (const installation of installations.values()) {
    const tally = await installation.tally();
    const exact = isDeepStrictEqual(tally.decided, tally.reported) && tally.unavailable === 0;
    console.log(
      `${exact ? 'Usage equals the decisions' : 'USAGE DIFFERS, OR CALLS WERE UNAVAILABLE'}: ${JSON.stringify(tally)}`,
    );
    if (!exact) process.exitCode = 1;
  }
  console.log(`On ${os.cpus().length} × ${os.cpus()[0].model}, Node ${process.version}`);
} finally {
  inCaller.disconnect();
  await Promise.all(
    [...installations.values(), ...Object.values(peers)].map((server) => server?.stop('SIGKILL')),
  );
  await Promise.all([postgres.destroy(), redis.destroy()]);
  fs.rmSync(scratchDir, { recursive: true });
}
