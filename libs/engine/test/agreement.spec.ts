import { describeWith } from '@weir/testing/describe-with';
import fc from 'fast-check';
import {
  balanceIdOf,
  Calendar,
  callAmounts,
  type Engine,
  fingerprintOf,
  isCharged,
  limitStatusOf,
  namedAmounts,
  type Operation,
  SETTLE_WINDOW_MS,
  type Tally,
} from '../src';
import { adjustOn, DAY_MS, openEngine, outcomesOn, ownerWith, START_MS } from './rig';

const upTo = (max: number, min = 0) => fc.integer({ min, max });
const mostlySmall = (small: number, max: number, min = 0) =>
  fc.oneof({ weight: 5, arbitrary: upTo(small, min) }, { weight: 1, arbitrary: upTo(max, min) });

const shared = {
  name: fc.constantFrom('a', 'b', 'c'),
  meter: fc.constantFrom('permits', 'permits', 'tokens'),
  mode: fc.constantFrom('enforce', 'enforce', 'shadow'),
  whenUnnamed: fc.constantFrom('require', 'skip'),
};
const limit = fc.oneof(
  fc
    .record({
      ...shared,
      kind: fc.constant('bucket'),
      capacity: mostlySmall(40, 1e12, 1),
      refill: mostlySmall(7, 1e12, 1),
      intervalMs: mostlySmall(3000, DAY_MS, 1),
    })
    .filter(({ capacity, refill, intervalMs }) => (capacity * intervalMs) / refill < 365 * DAY_MS),
  fc.record({
    ...shared,
    kind: fc.constant('budget'),
    amount: mostlySmall(120, 1e15 - 1),
    period: fc.constantFrom('hour', 'day', 'month', 'lifetime'),
  }),
  fc.record({ ...shared, kind: fc.constant('concurrency'), max: upTo(4) }),
);
const limits = fc.uniqueArray(limit, { selector: ({ name }) => name, maxLength: 3 });
const amount = mostlySmall(9, 2e12);
const cost = fc.oneof(amount, fc.record({ tokens: amount, permits: amount }, { requiredKeys: [] }));

const call = fc.record({
  verb: fc.constantFrom(
    'check',
    'check',
    'reserve',
    'reserve',
    'charge',
    'settle',
    'settle',
    'release',
    'extend',
    'read',
  ),
  /** 0 is the tenant alone. */
  owner: upTo(2),
  cost,
  maxWaitMs: fc.option(upTo(5000), { nil: undefined, freq: 2 }),
  once: fc.option(upTo(5), { nil: undefined, freq: 2 }),
  ttlMs: mostlySmall(4000, DAY_MS, 1),
  hold: upTo(5),
});
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 4 }) }) },
  {
    weight: 4,
    arbitrary: fc.record({
      tickMs: fc.oneof(upTo(2000, -500), upTo(2000), mostlySmall(4_000_000, 40 * DAY_MS)),
    }),
  },
  { weight: 1, arbitrary: fc.record({ owner: upTo(2), limits }) },
  { weight: 1, arbitrary: fc.record({ owner: upTo(2), grant: upTo(60, -20) }) },
  { weight: 1, arbitrary: fc.record({ sweep: fc.constant(true) }) },
);

const OWNER_IDS = ['ten_1', 'key_1', 'key_2'];
const calendar = Calendar.fixed('Australia/Lord_Howe', 31);

/** Turns generated calls into operations, remembering the holds that it has asked for. */
function operationMaker(owners, nowMs: () => number) {
  const holds = [];
  return ({ verb, owner, cost, maxWaitMs, once, ttlMs, hold }): Operation => {
    const on = (index, verb, cost, details) => ({
      verb,
      tenant: owners[0],
      key: index ? owners[index] : undefined,
      cost,
      details,
    });
    if (['settle', 'release', 'extend'].includes(verb)) {
      const held = holds.at(-1 - hold) ?? holds[0];
      if (!held) return on(owner, 'read', new Map(), undefined);
      const amounts = verb === 'settle' ? namedAmounts(cost, held.cost) : new Map();
      return on(held.owner, verb, amounts, {
        hold: held.hold,
        ttlMs,
        fingerprint: fingerprintOf(amounts),
      });
    }
    if (verb === 'read') return on(owner, verb, new Map(), undefined);
    const amounts = verb === 'charge' ? namedAmounts(cost) : callAmounts(cost);
    const details: Operation['details'] = { maxWaitMs, ttlMs };
    if (once !== undefined)
      details.once = {
        id: `${verb} ${owner} ${once}`,
        fingerprint: String(once % 2 && fingerprintOf(amounts)),
        keepMs: 600_000,
      };
    if (verb === 'reserve') {
      details.hold = { id: `hold${holds.length}`, settleByMs: nowMs() + ttlMs + SETTLE_WINDOW_MS };
      holds.push({ owner, cost: amounts, hold: details.hold });
    }
    return on(owner, verb, amounts, details);
  };
}

async function journalOf(engine: Engine) {
  const records = [];
  for (let after = { epoch: 0, seq: 0 }; ;) {
    const entries = await engine.readJournal(engine.shards[0], after);
    if (entries.length === 0) return records;
    records.push(...entries.flatMap((entry) => entry.records()));
    after = entries.at(-1)!;
  }
}

/** Every budget reading adds up, and has used exactly what the journal charged in its period. */
function expectBudgetsToAddUp(records) {
  const charged = new Map<string, number>();
  for (const record of records) {
    if (record.outcome.status === 'repeated') continue;
    for (const reading of record.outcome.readings.filter(({ term }) => term.kind === 'budget')) {
      const { used, held, endMs } = reading.balance as Tally;
      const id = [
        reading.owner === 'key' ? record.keyId : record.tenantId,
        reading.term.balanceId,
        endMs,
      ].join();
      const amount = isCharged(record) ? (record.cost.get(reading.term.meter) ?? 0) : 0;
      charged.set(id, (charged.get(id) ?? 0) + amount);
      const { quota, remaining, debt = 0 } = limitStatusOf(reading, record.outcome.atMs);
      expect([used, used + held + remaining - debt]).toEqual([charged.get(id), quota]);
    }
  }
}

async function play(engines: Engine[], clock, initialLimits, steps, statuses: Set<string>) {
  const owners = OWNER_IDS.map((id, index) => ownerWith(id, initialLimits[index], 0, calendar));
  const operationOf = operationMaker(owners, () => clock.nowMs);
  const onBoth = (act: (engine: Engine) => Promise<unknown>) => Promise.all(engines.map(act));
  const expectAgreement = async (act: (engine: Engine) => Promise<unknown>) => {
    const [memory, redis] = await onBoth(act);
    expect(redis).toEqual(memory);
    return memory;
  };

  for (const step of steps) {
    if ('calls' in step) {
      const operations = step.calls.map(operationOf);
      const outcomes = await expectAgreement((engine) => outcomesOn(engine, operations));
      for (const { status } of outcomes) statuses.add(status);
    } else if ('tickMs' in step) {
      clock.nowMs += step.tickMs;
    } else if ('limits' in step) {
      owners[step.owner] = ownerWith(OWNER_IDS[step.owner], step.limits, clock.nowMs, calendar);
    } else if ('grant' in step) {
      const { id, limits } = owners[step.owner];
      const adjustments = limits.termsAt(clock.nowMs).limits.flatMap((term) => {
        const balance = { tenantId: 'ten_1', ownerId: id, balanceId: balanceIdOf(term) };
        if (term.kind === 'bucket') return { kind: 'bucket', ...balance, permits: step.grant };
        return term.kind === 'budget'
          ? { kind: 'budget', ...balance, periodEndMs: term.endMs, used: 0, granted: step.grant }
          : [];
      });
      await onBoth((engine) => adjustOn(engine, adjustments));
    } else {
      // The in-memory engine sweeps only when some time has passed since it last did.
      clock.nowMs += 60_000;
      await onBoth((engine) => engine.sweep(engine.shards[0]));
    }
  }

  await expectAgreement(async (engine) =>
    (await engine.openHolds('ten_1')).map((hold) => hold.expiresAtMs),
  );
  await expectAgreement(async (engine) => {
    const records = await journalOf(engine);
    expectBudgetsToAddUp(records);
    return records.filter(isCharged).map(({ keyId, cost, outcome }) => [keyId, cost, outcome]);
  });
}

describeWith('redis')('the Lua and the in-memory engine', () => {
  it('agree on any mix of operations, edits and clock steps', async () => {
    const statuses = new Set<string>();
    const scenario = fc.tuple(
      fc.tuple(limits, limits, limits),
      fc.array(step, { minLength: 30, maxLength: 70 }),
    );
    await fc.assert(
      fc.asyncProperty(scenario, async ([initialLimits, steps]) => {
        const clock = { nowMs: START_MS };
        const engines = [
          await openEngine('memory', () => clock.nowMs),
          await openEngine('redis', () => clock.nowMs),
        ];
        try {
          await play(engines, clock, initialLimits, steps, statuses);
        } finally {
          await engines[1].close();
        }
      }),
      { seed: 2027, numRuns: Number(process.env.PROPERTY_RUNS ?? 150), endOnFailure: true },
    );
    expect([...statuses]).toEqual(
      expect.arrayContaining([
        'done',
        'refused',
        'repeated',
        'too_many_holds',
        'idempotency_conflict',
        'reservation_closed',
        'reservation_expired',
      ]),
    );
  }, 600_000);
});
