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

export interface Contenders {
  weir: Installation;
  largeWeir: Installation;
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

/** Every measure of decisions a second, by name. */
export async function scenariosFor(
  contenders: Contenders,
  scratchDir: string,
): Promise<Record<string, Scenario>> {
  const { weir, largeWeir, empty, flexible, throttler, traefik } = contenders;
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

  const byCallers = (
    title: string,
    server: Server | undefined,
    callers: number,
    call,
  ): Scenario => {
    return { title, server, run: (seconds) => callConcurrently(callers, seconds, call) };
  };
  const threeBudgets = (overflows: boolean) =>
    ['a', 'b', 'c'].map((name, place, names) =>
      budget(1e9, 'month', { name, overflowTo: overflows ? names[place + 1] : undefined }),
    );
  const [chained, separate, labelled] = [
    await weir.populate(threeBudgets(true), [], 1),
    await weir.populate(threeBudgets(false), [], 1),
    await weir.populate([RATE, budget(1e9)], [budget(1e12, 'month', { per: ['user'] })]),
  ];

  const prices = Array.from({ length: PRICES }, (_, row) => ({
    when: { model: row % 2 === 0 ? `model-${row}-a` : `model-${row}-*` },
    rates: { inputTokens: `0.15${row}`, outputTokens: `0.6${row}` },
  }));
  const list = await weir.api.create('/v1/price-lists', {
    name: 'Models',
    meter: 'microUsd',
    prices,
  });
  const models = Array.from(
    { length: MODELS_IN_USE },
    (_, place) => `model-${PRICES - 1 - 99 * place}-a`,
  );
  const spend = [budget(1e14, 'month', { meter: 'microUsd' })];
  const modelChecks = async (priceListId?: string) =>
    modelRequests(
      token,
      await weir.populate([RATE, budget(1e9)], spend, undefined, priceListId),
      models,
    );

  const sdk = new Weir({ url: weir.url, token, timeoutMs: 10_000 });
  const inCaller = flexibleCheck(contenders.redis);
  const reserveAndSettle = async () => {
    const { reservationId } = await sdk.reserve({ key: anyOf(keys), ttlMs: 60_000 });
    weir.settled.count += 1;
    return sdk.settle(reservationId);
  };
  const fetchFromFlexible = () =>
    fetch(`${flexible.url}/v1/check`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ key: anyOf(keys) }),
    }).then((response) => response.json());

  return {
    empty: byWrk('Fastify, empty handler', empty, checks),
    ...(traefik && { traefik: byWrk("Traefik's Redis rate limiter, one limit", traefik, gates) }),
    fetch: byCallers(
      'rate-limiter-flexible, three limits, by fetch',
      flexible,
      CALLERS,
      fetchFromFlexible,
    ),
    throttler: byWrk('NestJS and @nestjs/throttler, one limit', throttler, checks),
    flexible: byWrk('Fastify and rate-limiter-flexible, three limits', flexible, checks),
    check: byWrk('Weir, /v1/check', weir, checks),
    gate: byWrk('Weir, /v1/gate', weir, gates),
    hot: byWrk('Weir, one hot key', weir, checks.slice(0, 1)),
    refused: byWrk(
      'Weir, all refused',
      weir,
      checkRequests(token, await weir.populate([RATE, budget(1)], undefined, 10)),
      {
        refused: true,
      },
    ),
    batch: byWrk('Weir, batches of 100', weir, batchRequests(token, keys, BATCH_SIZE), {
      perRequest: BATCH_SIZE,
    }),
    compact: byWrk(
      'Weir, compact batches of 100',
      weir,
      batchRequests(token, keys, BATCH_SIZE, COMPACT_TYPE),
      { perRequest: BATCH_SIZE },
    ),
    labelled: byWrk(
      'Weir, two labels and 100,000 values',
      weir,
      labelledRequests(token, labelled, LABEL_VALUES),
    ),
    unpriced: byWrk('Weir, tokens of a model, unpriced', weir, await modelChecks()),
    priced: byWrk('Weir, the same by a list of 5,000 prices', weir, await modelChecks(list.id)),
    separate: byWrk('Weir, three separate budgets', weir, checkRequests(token, separate)),
    chain: byWrk('Weir, a chain of three', weir, checkRequests(token, chained)),
    sdk: byCallers('Weir, by the SDK', weir, CALLERS, () => sdk.check({ key: anyOf(keys) })),
    pairs: byCallers(
      'Weir, pairs of reserve and settle by the SDK',
      weir,
      CALLERS,
      reserveAndSettle,
    ),
    libraryHot: byCallers(
      'rate-limiter-flexible in the caller, one hot key',
      undefined,
      MANY_CALLERS,
      () => inCaller(keys[0]),
    ),
    sdkHot: byCallers('Weir, by the SDK, one hot key', weir, MANY_CALLERS, () =>
      sdk.check({ key: keys[0] }),
    ),
    library: byCallers(
      'rate-limiter-flexible in the caller, 10,000 keys',
      undefined,
      MANY_CALLERS,
      () => inCaller(anyOf(keys)),
    ),
    sdkMany: byCallers('Weir, by the SDK, 10,000 keys', weir, MANY_CALLERS, () =>
      sdk.check({ key: anyOf(keys) }),
    ),
    small: byWrk('Weir, /v1/check, 10,000 keys', weir, checks),
    large: byWrk(
      'Weir, /v1/check, 100,000 keys',
      largeWeir,
      checkRequests(largeWeir.token, largeWeir.keys),
    ),
  };
}
