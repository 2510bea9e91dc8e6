import { COMPACT_TYPE } from '@weir/http';
import { Weir } from '@weir/sdk';
import type { Redis } from 'ioredis';
import path from 'node:path';
import { bucket, budget } from '../../testing/limits';
import type { Installation } from './installation';
import { callConcurrently, type Load, saturate, saveRequests } from './loads';
import { flexibleCheck } from './peers/limiters';
import {
  anyOf,
  batchRequests,
  checkRequests,
  gateRequests,
  labelledRequests,
  modelRequests,
} from './requests';

interface Server {
  url: string;
  pid: number;
}

export interface Scenario {
  title: string;
  /** None for a library inside the caller. */
  server?: Server;
  run(seconds: number): Promise<Load>;
}

/** Those that are slow to set up are started when a scenario first needs them. */
export interface Contenders {
  weir: Installation;
  largeWeir(): Promise<Installation>;
  backgroundWeir(): Promise<Installation>;
  releasedWeir(): Promise<Installation>;
  empty: Server;
  flexible: Server;
  throttler: Server;
  traefik: Server | undefined;
  /** For the library inside the caller. */
  redis: Redis;
}

const BATCH_SIZE = 100;
const CALLERS = 256;
const MANY_CALLERS = 2048;
const LABEL_VALUES = 100_000;
const PRICES = 5000;
const MODELS_IN_USE = 50;
const RATE = bucket(1e6, 1e6, 1000);

const sdkOf = ({ url, token }: Installation) => new Weir({ url, token, timeoutMs: 10_000 });

function byCallers(title: string, server: Server | undefined, callers: number, call): Scenario {
  return { title, server, run: (seconds) => callConcurrently(callers, seconds, call) };
}

function pairsOn(title: string, weir: Installation): Scenario {
  const sdk = sdkOf(weir);
  return byCallers(title, weir, CALLERS, async () => {
    const { reservationId } = await sdk.reserve({ key: anyOf(weir.keys), ttlMs: 60_000 });
    weir.settled.count += 1;
    return sdk.settle(reservationId);
  });
}

function hotKeyOn(title: string, weir: Installation): Scenario {
  const sdk = sdkOf(weir);
  return byCallers(title, weir, MANY_CALLERS, () => sdk.check({ key: weir.keys[0] }));
}

function threeBudgets(overflows: boolean): object[] {
  return ['a', 'b', 'c'].map((name, place, names) =>
    budget(1e9, 'month', { name, overflowTo: overflows ? names[place + 1] : undefined }),
  );
}

async function createPriceList({ api }: Installation): Promise<string> {
  const prices = Array.from({ length: PRICES }, (_, row) => ({
    when: { model: row % 2 === 0 ? `model-${row}-a` : `model-${row}-*` },
    rates: { inputTokens: `0.15${row}`, outputTokens: `0.6${row}` },
  }));
  return (await api.create('/v1/price-lists', { name: 'Models', meter: 'microUsd', prices })).id;
}

async function modelChecks(weir: Installation, priceListId?: string): Promise<string[]> {
  const models = Array.from(
    { length: MODELS_IN_USE },
    (_, place) => `model-${PRICES - 1 - 99 * place}-a`,
  );
  const spend = [budget(1e14, 'month', { meter: 'microUsd' })];
  const keys = await weir.populate([RATE, budget(1e9)], spend, undefined, priceListId);
  return modelRequests(weir.token, keys, models);
}

/** How to set up each measure of decisions a second, by name. */
export function scenariosFor(
  contenders: Contenders,
  scratchDir: string,
): Record<string, () => Scenario | Promise<Scenario>> {
  const { weir, empty, flexible, throttler, traefik } = contenders;
  const { token, keys } = weir;
  const checks = checkRequests(token, keys);
  const gates = gateRequests(token, keys);

  let files = 0;
  function byWrk(
    title: string,
    server: Server,
    requests: string[],
    { perRequest = 1, refused = false } = {},
  ): Scenario {
    const file = saveRequests(path.join(scratchDir, `requests-${++files}`), requests);
    return {
      title,
      server,
      async run(seconds) {
        const load = await saturate(server.url, file, seconds, refused);
        return { ...load, calls: load.calls * perRequest };
      },
    };
  }
  const checksOn = (title: string, on: Installation, secrets = on.keys) =>
    byWrk(title, on, checkRequests(on.token, secrets));
  const batchesOn = (title: string, on: Installation, accept?: string) =>
    byWrk(title, on, batchRequests(on.token, on.keys, BATCH_SIZE, accept), {
      perRequest: BATCH_SIZE,
    });

  const sdk = sdkOf(weir);
  const inCaller = flexibleCheck(contenders.redis);
  const fetchFromFlexible = () =>
    fetch(`${flexible.url}/v1/check`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ key: anyOf(keys) }),
    }).then((response) => response.json());

  return {
    empty: () => byWrk('Fastify, empty handler', empty, checks),
    ...(traefik && {
      traefik: () => byWrk("Traefik's Redis rate limiter, one limit", traefik, gates),
    }),
    fetch: () =>
      byCallers(
        'rate-limiter-flexible, three limits, by fetch',
        flexible,
        CALLERS,
        fetchFromFlexible,
      ),
    throttler: () => byWrk('NestJS and @nestjs/throttler, one limit', throttler, checks),
    flexible: () => byWrk('Fastify and rate-limiter-flexible, three limits', flexible, checks),
    check: () => checksOn('Weir, /v1/check', weir),
    background: async () =>
      checksOn('Weir, /v1/check, background commits', await contenders.backgroundWeir()),
    gate: () => byWrk('Weir, /v1/gate', weir, gates),
    hot: () => checksOn('Weir, one hot key', weir, keys.slice(0, 1)),
    async refused() {
      const spent = await weir.populate([RATE, budget(1)], undefined, 10);
      return byWrk('Weir, all refused', weir, checkRequests(token, spent), { refused: true });
    },
    batch: () => batchesOn('Weir, batches of 100', weir),
    compact: () => batchesOn('Weir, compact batches of 100', weir, COMPACT_TYPE),
    backgroundBatch: async () =>
      batchesOn('Weir, batches of 100, background commits', await contenders.backgroundWeir()),
    releasedBatch: async () =>
      batchesOn('The last release, batches of 100', await contenders.releasedWeir()),
    async labelled() {
      const perUser = [budget(1e12, 'month', { per: ['user'] })];
      const secrets = await weir.populate([RATE, budget(1e9)], perUser);
      const requests = labelledRequests(token, secrets, LABEL_VALUES);
      return byWrk('Weir, two labels and 100,000 values', weir, requests);
    },
    unpriced: async () => byWrk('Weir, tokens of a model, unpriced', weir, await modelChecks(weir)),
    async priced() {
      const requests = await modelChecks(weir, await createPriceList(weir));
      return byWrk('Weir, the same by a list of 5,000 prices', weir, requests);
    },
    separate: async () =>
      checksOn(
        'Weir, three separate budgets',
        weir,
        await weir.populate(threeBudgets(false), [], 1),
      ),
    chain: async () =>
      checksOn('Weir, a chain of three', weir, await weir.populate(threeBudgets(true), [], 1)),
    sdk: () => byCallers('Weir, by the SDK', weir, CALLERS, () => sdk.check({ key: anyOf(keys) })),
    pairs: () => pairsOn('Weir, pairs of reserve and settle by the SDK', weir),
    releasedPairs: async () =>
      pairsOn('The last release, pairs by the SDK', await contenders.releasedWeir()),
    libraryHot: () =>
      byCallers('rate-limiter-flexible in the caller, one hot key', undefined, MANY_CALLERS, () =>
        inCaller(keys[0]),
      ),
    sdkHot: () => hotKeyOn('Weir, by the SDK, one hot key', weir),
    releasedSdkHot: async () =>
      hotKeyOn('The last release, by the SDK, one hot key', await contenders.releasedWeir()),
    library: () =>
      byCallers('rate-limiter-flexible in the caller, 10,000 keys', undefined, MANY_CALLERS, () =>
        inCaller(anyOf(keys)),
      ),
    sdkMany: () =>
      byCallers('Weir, by the SDK, 10,000 keys', weir, MANY_CALLERS, () =>
        sdk.check({ key: anyOf(keys) }),
      ),
    small: () => checksOn('Weir, /v1/check, 10,000 keys', weir),
    large: async () => checksOn('Weir, /v1/check, 100,000 keys', await contenders.largeWeir()),
  };
}
