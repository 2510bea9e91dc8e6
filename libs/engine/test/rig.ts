import { labelsSchema, limitsSchema } from '@weir/contracts';
import { describeWith } from '@weir/testing/describe-with';
import { randomUUID } from 'node:crypto';
import {
  type Adjustment,
  Calendar,
  CallBook,
  callIdsOf,
  type CallRecord,
  type JournalEntry,
  recordsIn,
  callAmounts,
  decisionOf,
  effectsOf,
  type Engine,
  fingerprintOf,
  type LedgerEngine,
  limitBalancesOf,
  LimitSet,
  type LimitSetOptions,
  MemoryEngine,
  namedAmounts,
  type Operation,
  type Owner,
  RedisEngine,
  RedisLedgerEngine,
  resolve,
  SETTLE_WINDOW_MS,
  StoreClock,
} from '../src';

export const CAPS = { maxHolds: 8, maxRecords: 40, maxBalances: 6, maxBacklogBytes: 2 ** 30 };
export const START_MS = Date.parse('2027-01-15T12:00:00Z');
export const DAY_MS = 86_400_000;

export type EngineKind = 'memory' | 'redis';

/** Declares a suite once for each engine. */
export function describeEngines(title: string, suite: (kind: EngineKind) => void) {
  describe(`${title} in memory`, () => suite('memory'));
  describeWith('redis')(`${title} on Redis`, () => suite('redis'));
}

export type Shard = Awaited<ReturnType<typeof openShard>>;

async function openRoles(kind: EngineKind, nowMs: () => number, caps, journal) {
  if (kind === 'memory') {
    const memory = new MemoryEngine({ caps, nowMs, journal });
    return { engine: memory as Engine, ledger: memory as LedgerEngine };
  }
  const options = {
    address: { mode: 'standalone' as const, urls: [process.env.TEST_REDIS_URL!] },
    namespace: randomUUID(),
    timeoutMs: 20_000,
    clock: new StoreClock(nowMs),
  };
  const engine = new RedisEngine({ ...options, caps, journal, onBatch() {}, onTrouble() {} });
  const ledger = new RedisLedgerEngine(options, caps);
  await Promise.all([engine.connect(), ledger.connect()]);
  return { engine, ledger, namespace: options.namespace };
}

/** An empty shard, ready to decide at the time that `nowMs` gives, with a book of calls beside it. */
export async function openShard(kind: EngineKind, nowMs: () => number, caps = CAPS) {
  const entries: JournalEntry[] = [];
  const calls = new Map<string, CallRecord>();
  const book = new CallBook(calls);
  /** The records that the book of calls took for repeats. */
  const doubled = [];
  let folded = { epoch: 1, seq: 0 };
  let revision = 0;
  const totals = new Map<string, object>();
  function post(adjustments: Adjustment[]) {
    for (const adjustment of adjustments.filter(({ kind }) => kind === 'budget')) {
      const id = [adjustment.ownerId, adjustment.balanceId, adjustment.periodEndMs].join();
      const { used = 0, granted = 0 } = totals.get(id) ?? {};
      const sums = { used: used + adjustment.used, granted: granted + adjustment.granted };
      totals.set(id, { ...adjustment, kind: 'total', ...sums });
    }
  }
  function commitLater(entry: JournalEntry) {
    entries.push(entry);
    post(recordsIn(entry.bytes).flatMap(effectsOf));
    doubled.push(...recordsIn(entry.bytes).filter((record) => !book.admit(record)));
    folded = { epoch: entry.epoch, seq: entry.seq };
  }
  const commit = async (committed: JournalEntry[]) => (commitLater(committed.at(-1)), true);
  const { engine, ledger, namespace } = await openRoles(kind, nowMs, caps, { commit, commitLater });
  const [name] = engine.shards;
  await ledger.seal(name, 1);
  await ledger.open(name, 1, 0);

  async function run(operations: Operation[]) {
    const result = await engine.run(name, { operations, revision: () => 1e9 });
    if (result.kind !== 'decided') throw new Error(`Not decided: ${JSON.stringify(result)}`);
    return result.outcomes;
  }
  function lookedUp(operation: Operation): Operation {
    const [id] = callIdsOf({ operation, outcome: { status: 'done' } });
    const running = [...totals.values()].filter(
      ({ balanceId, periodEndMs }) =>
        periodEndMs > nowMs() && operation.balanceIds.includes(balanceId),
    );
    return {
      ...operation,
      lookup: { ...folded, record: calls.get(id) },
      totals: { ...folded, revision, totals: running },
    };
  }

  return {
    name,
    namespace,
    engine,
    ledger,
    calls,
    totals,
    doubled,
    run,
    /** With all that the engine may ask for already looked up. */
    decide: (operations: Operation[]) => run(operations.map(lookedUp)),
    /** As after a loss of everything but buckets, with only open holds restored. */
    async recover(restored: Adjustment[] = []) {
      revision = 0;
      folded = { epoch: folded.epoch + 1, seq: 0 };
      const open = [...calls.values()].filter(({ state }) => state === 'open');
      await ledger.seal(name, folded.epoch);
      await ledger.restore(name, folded.epoch, [...restored, ...open]);
      await ledger.open(name, folded.epoch, 0, nowMs() + 3 * DAY_MS);
    },
    async adjust(adjustments: Adjustment[]) {
      post(adjustments);
      revision = (await engine.status(name)).fence + 1;
      await ledger.raiseFence(name, [{ revision, touched: [], adjustments }]);
    },
    async sweep() {
      await ledger.trimJournal(name, folded);
      await ledger.sweep(name);
    },
    journal: () => entries.flatMap(({ bytes }) => recordsIn(bytes)),
    close: () => Promise.all([engine.close(), ledger.close()]),
  };
}

export function limitSetOf(limits: object[], options = {}, calendar = Calendar.fixed('UTC')) {
  return new LimitSet(limitsSchema.parse(limits), calendar, options);
}

const openShards: Shard[] = [];
afterEach(() => Promise.all(openShards.splice(0).map((shard) => shard.close())));

/** One key in one tenant, on a clock that the test sets. A call's `labels` go among its fields. */
export async function rigOn(
  kind: EngineKind,
  keyLimits: object[],
  tenantLimits: object[] = [],
  caps = {},
) {
  let nowMs = START_MS;
  let keyOwner: Owner = { id: 'key_1', limits: limitSetOf(keyLimits), editedAtMs: 0 };
  const tenantOwner: Owner = { id: 'ten_1', limits: limitSetOf(tenantLimits), editedAtMs: 0 };
  const shard = await openShard(kind, () => nowMs, { ...CAPS, ...caps });
  openShards.push(shard);

  async function carryOut(cost, { labels, ...action }) {
    const parsed = labels && labelsSchema.parse(labels);
    const operation = resolve({ keyOwner, tenantOwner }, action, cost, parsed, nowMs);
    const [outcome] = await (action.isLookedUp === false ? shard.run : shard.decide)([operation]);
    return [operation, outcome] as const;
  }

  async function run(cost, action) {
    const [operation, outcome] = await carryOut(cost, action);
    const isDecision = !outcome.status.startsWith('reservation_');
    return { ...(isDecision && decisionOf(operation, outcome)), status: outcome.status };
  }

  const rig = {
    shard,
    /** Sets the clock, in milliseconds from the start or as an ISO time. */
    at(time: number | string) {
      nowMs = typeof time === 'string' ? Date.parse(time) : START_MS + time;
      return rig;
    },
    /** Later calls come with another key, which has the same limits. */
    useKey(id: string) {
      keyOwner = { ...keyOwner, id };
      return rig;
    },
    edit(limits: object[], options: LimitSetOptions = {}, calendar?: Calendar) {
      keyOwner = { id: 'key_1', limits: limitSetOf(limits, options, calendar), editedAtMs: nowMs };
    },
    check: (cost?, fields = {}) => run(callAmounts(cost), { verb: 'check', ...fields }),
    charge: (cost, fields = {}) => run(namedAmounts(cost), { verb: 'charge', ...fields }),
    /** How many of `count` calls made at once pass. */
    async burst(count: number, cost?, fields = {}) {
      const calls = Array.from({ length: count }, () => rig.check(cost, fields));
      return (await Promise.all(calls)).filter(({ allowed }) => allowed).length;
    },
    async limits(labels?) {
      const action = { verb: 'read', everyLimit: !labels, labels };
      return limitBalancesOf(...(await carryOut(new Map(), action)));
    },
    remaining: async (labels?) => (await rig.limits(labels)).map(({ remaining }) => remaining),
    async reserve(cost?, ttlMs = 60_000, fields = {}) {
      const settleByMs = nowMs + ttlMs + SETTLE_WINDOW_MS;
      const hold = { id: `${nowMs.toString(36)}.${randomUUID()}`, settleByMs };
      const held = callAmounts(cost);
      const onHold = { hold, labels: fields.labels, reserved: Object.fromEntries(held) };
      return {
        ...(await run(held, { verb: 'reserve', hold, ttlMs, ...fields })),
        settle(trueCost?) {
          const amounts = namedAmounts(trueCost, held);
          return run(amounts, { verb: 'settle', ...onHold, fingerprint: fingerprintOf(amounts) });
        },
        release: () => run(new Map(), { verb: 'release', ...onHold }),
        extend: (ttlMs: number) => run(new Map(), { verb: 'extend', ...onHold, ttlMs }),
      };
    },
  };
  return rig;
}
