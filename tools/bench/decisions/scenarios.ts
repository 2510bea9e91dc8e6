import { Weir } from '@weir/sdk';
import path from 'node:path';
import type { Installation } from './installation';
import { callConcurrently, type Load, saturate, saveRequests } from './loads';
import { anyOf, batchRequests, checkRequests, gateRequests } from './requests';

interface Server {
  url: string;
  pid: number;
}

export interface Scenario {
  title: string;
  server: Server;
  run(seconds: number): Promise<Load>;
}

export interface Contenders {
  weir: Installation;
  largeWeir: Installation;
  empty: Server;
  flexible: Server;
  throttler: Server;
  traefik: Server | undefined;
}

const BATCH_SIZE = 100;
const CALLERS = 256;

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

  const sdk = new Weir({ url: weir.url, token });
  const fetchFromFlexible = () =>
    fetch(`${flexible.url}/v1/check`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ key: anyOf(keys) }),
    }).then((response) => response.json());

  return {
    empty: byWrk('Fastify, empty handler', empty, checks),
    ...(traefik && { traefik: byWrk("Traefik's Redis rate limiter, one limit", traefik, gates) }),
    fetch: {
      title: 'rate-limiter-flexible, three limits, by fetch',
      server: flexible,
      run: (seconds) => callConcurrently(CALLERS, seconds, fetchFromFlexible),
    },
    throttler: byWrk('NestJS and @nestjs/throttler, one limit', throttler, checks),
    flexible: byWrk('Fastify and rate-limiter-flexible, three limits', flexible, checks),
    check: byWrk('Weir, /v1/check', weir, checks),
    gate: byWrk('Weir, /v1/gate', weir, gates),
    hot: byWrk('Weir, one hot key', weir, checks.slice(0, 1)),
    refused: byWrk('Weir, all refused', weir, checkRequests(token, await weir.spentKeys()), {
      refused: true,
    }),
    batch: byWrk('Weir, batches of 100', weir, batchRequests(token, keys, BATCH_SIZE), {
      perRequest: BATCH_SIZE,
    }),
    sdk: {
      title: 'Weir, by the SDK',
      server: weir,
      run: (seconds) => callConcurrently(CALLERS, seconds, () => sdk.check({ key: anyOf(keys) })),
    },
    small: byWrk('Weir, /v1/check, 10,000 keys', weir, checks),
    large: byWrk(
      'Weir, /v1/check, 100,000 keys',
      largeWeir,
      checkRequests(largeWeir.token, largeWeir.keys),
    ),
  };
}
