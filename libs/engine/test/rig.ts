import { limitsSchema } from '@weir/contracts';
import { describeWith } from '@weir/testing/describe-with';
import { randomUUID } from 'node:crypto';
import {
  type Adjustment,
  Calendar,
  callAmounts,
  decisionOf,
  type Engine,
  fingerprintOf,
  LimitSet,
  MemoryEngine,
  namedAmounts,
  type Operation,
  type Owner,
  RedisEngine,
  SETTLE_WINDOW_MS,
} from '../src';

export const CAPS = { maxHolds: 8, maxRecords: 40, maxBacklogBytes: 2 ** 30 };
export const START_MS = Date.parse('2027-01-15T12:00:00Z');
export const DAY_MS = 86_400_000;

export type EngineKind = 'memory' | 'redis';

/** Declares a suite once for each engine. */
export function describeEngines(title: string, suite: (kind: EngineKind) => void) {
  describe(`${title} in memory`, () => suite('memory'));
  describeWith('redis')(`${title} on Redis`, () => suite('redis'));
}

/** An empty engine, ready to decide at the time that `nowMs` gives. */
export async function openEngine(kind: EngineKind, nowMs: () => number): Promise<Engine> {
  let engine: Engine = new MemoryEngine(CAPS, nowMs);
  if (kind === 'redis') {
    const redis = new RedisEngine({
      address: { mode: 'standalone', urls: [process.env.TEST_REDIS_URL!] },
      namespace: randomUUID(),
      caps: CAPS,
      timeoutMs: 20_000,
      fixedNowMs: nowMs,
      onBatch() {},
      onTrouble() {},
    });
    await redis.connect();
    engine = redis;
  }
  await engine.seal(engine.shards[0], 1);
  await engine.open(engine.shards[0], 1, 0);
  return engine;
}

export async function outcomesOn(engine: Engine, operations: Operation[]) {
  const result = await engine.run(engine.shards[0], { operations, revision: () => 1e9 });
  if (result.kind !== 'decided') throw new Error(`Not decided: ${JSON.stringify(result)}`);
  return result.outcomes;
}

export async function adjustOn(engine: Engine, adjustments: Adjustment[]) {
  const { fence } = await engine.status(engine.shards[0]);
  await engine.raiseFence(engine.shards[0], [{ revision: fence! + 1, touched: [], adjustments }]);
}

export function ownerWith(
  id: string,
  limits: object[],
  editedAtMs = 0,
  calendar = Calendar.fixed('UTC'),
): Owner {
  return { id, limits: new LimitSet(limitsSchema.parse(limits), calendar), editedAtMs };
}

const openRigs: Engine[] = [];
afterEach(() => Promise.all(openRigs.splice(0).map((engine) => engine.close())));

/** One key in one tenant, on a clock that the test sets. */
export async function rigOn(kind: EngineKind, keyLimits: object[], tenantLimits: object[] = []) {
  let nowMs = START_MS;
  let key = ownerWith('key_1', keyLimits);
  const tenant = ownerWith('ten_1', tenantLimits);
  const engine = await openEngine(kind, () => nowMs);
  openRigs.push(engine);

  async function run(
    verb: Operation['verb'],
    cost: Operation['cost'],
    details?: Operation['details'],
  ) {
    const operation = { verb, tenant, key, cost, details };
    const [outcome] = await outcomesOn(engine, [operation]);
    const isDecision = !outcome.status.startsWith('reservation_');
    return { ...(isDecision && decisionOf(operation, outcome)), status: outcome.status };
  }

  const rig = {
    engine,
    run,
    /** Sets the clock, in milliseconds from the start or as an ISO time. */
    at(time: number | string) {
      nowMs = typeof time === 'string' ? Date.parse(time) : START_MS + time;
      return rig;
    },
    edit(limits: object[]) {
      key = ownerWith('key_1', limits, nowMs);
    },
    check: (cost?, details?) => run('check', callAmounts(cost), details),
    charge: (cost, details?) => run('charge', namedAmounts(cost), details),
    /** How many of `count` calls made at once pass. */
    async burst(count: number, cost?) {
      const decisions = await Promise.all(Array.from({ length: count }, () => rig.check(cost)));
      return decisions.filter(({ allowed }) => allowed).length;
    },
    limits: async () => (await run('read', new Map())).limits,
    remaining: async () => (await rig.limits()).map(({ remaining }) => remaining),
    async reserve(cost?, ttlMs = 60_000, details = {}) {
      const hold = { id: randomUUID(), settleByMs: nowMs + ttlMs + SETTLE_WINDOW_MS };
      const held = callAmounts(cost);
      return {
        ...(await run('reserve', held, { hold, ttlMs, ...details })),
        settle(trueCost?) {
          const amounts = namedAmounts(trueCost, held);
          return run('settle', amounts, { hold, fingerprint: fingerprintOf(amounts) });
        },
        release: () => run('release', new Map(), { hold }),
        extend: (ttlMs: number) => run('extend', new Map(), { hold, ttlMs }),
      };
    },
  };
  return rig;
}
