import { describeWith } from '@weir/testing/describe-with';
import fc from 'fast-check';
import {
  balanceIdFor,
  Calendar,
  callAmounts,
  chainsOf,
  effectsOf,
  factsOf,
  fingerprintOf,
  grantBalanceId,
  namedAmounts,
  type Operation,
  recordsOf,
  resolve,
  restartAt,
  SETTLE_WINDOW_MS,
  undosOf,
} from '../src';
import { DAY_MS, type EngineKind, limitSetOf, openShard, type Shard, START_MS } from './rig';
import { OWNERS, scenario } from './scenarios';

/** The engines drop different records when short of room, which an undo can tell. */
const CAPS = { maxHolds: 3, maxRecords: 1000, maxBalances: 3, maxBacklogBytes: 2 ** 30 };
const timeZone = 'Australia/Lord_Howe';
const calendar = new Calendar([
  { timeZone, billingDay: 31, sinceMs: 0 },
  restartAt(START_MS + 20 * DAY_MS, timeZone),
]);

/** Plays one scenario on two engines, and keeps the books that Postgres would. */
class Play {
  nowMs = START_MS;
  shards: Shard[];
  private readonly holds = [];
  private readonly totals = new Map<string, object>();
  private readonly definitions;
  private readonly owners;
  private batches = 0;

  constructor(
    firstLimits,
    private readonly seen: Set<string>,
  ) {
    this.definitions = firstLimits.map((limits) => ({ limits, grants: [] }));
    this.owners = OWNERS.map((_, index) => this.ownerAt(index));
  }

  async take(step) {
    if ('calls' in step) return this.call(step.calls, step.isUndone);
    if ('tickMs' in step) return (this.nowMs += step.tickMs);
    if ('grant' in step) return this.grant(step);
    if ('recover' in step) return this.recover();
    if ('sweep' in step) {
      // The in-memory engine sweeps only when some time has passed since it last did.
      this.nowMs += 60_000;
      return this.agreed((shard) => shard.sweep());
    }

    const definition = this.definitions[step.owner];
    if ('limits' in step) definition.limits = step.limits;
    for (const meter of 'expiringGrant' in step ? ['permits', 'tokens'] : []) {
      const name = String(definition.grants.length);
      definition.grants.push({
        balanceId: grantBalanceId(OWNERS[step.owner].id, `credit:${meter}:lifetime`, name),
        amount: step.expiringGrant,
        expiresAtMs: this.nowMs + step.lifeMs,
        createdAtMs: this.nowMs,
      });
    }
    this.owners[step.owner] = this.ownerAt(step.owner);
    if ('withdrawal' in step) await this.withdraw(step);
    if ('heldAcross' in step) {
      const call = { ...step.heldAcross, owner: step.owner, hold: 0, idempotencyKey: undefined };
      await this.call([{ ...call, verb: 'reserve' }], false);
      this.nowMs += step.lifeMs;
      if (step.isExtended) await this.call([{ ...call, verb: 'extend' }], false);
      await this.call([{ ...call, verb: 'settle' }], false);
    }
  }

  async finish() {
    await this.agreed(async ({ calls }) => JSON.parse(JSON.stringify([...calls.values()])));
    for (const { doubled } of this.shards) expect(doubled).toEqual([]);
    await this.agreed(async (shard) =>
      shard.journal().map((record) => {
        const facts = factsOf(record, false);
        const refusals = [facts?.refusal ?? [], facts?.shadowRefusals ?? []].flat();
        const shown = { ...facts, refusal: refusals.map((one) => [one, one.limit()]) };
        return facts && JSON.parse(JSON.stringify({ ...shown, cost: [...facts.cost] }));
      }),
    );
  }

  private async agreed(act: (shard: Shard) => Promise<unknown>) {
    const [memory, redis] = await Promise.all(this.shards.map(act));
    expect(redis).toEqual(memory);
    return memory;
  }

  private ownerAt(index: number) {
    const { limits, grants } = this.definitions[index];
    const limitsAt = (atMs: number) => (atMs > START_MS - 70 * DAY_MS ? set.limits : []);
    const options = { grants: [...grants], limitsAt, tenantCreatedAtMs: START_MS - 340 * DAY_MS };
    const set = limitSetOf(limits, options, calendar);
    return { id: OWNERS[index].id, limits: set, editedAtMs: this.nowMs };
  }

  private resolved(owner: number, action, cost, labels): Operation {
    const { tenant } = OWNERS[owner];
    const keyOwner = owner === tenant ? undefined : this.owners[owner];
    const owners = { keyOwner, tenantOwner: this.owners[tenant] };
    return resolve(owners, action, cost, labels, this.nowMs);
  }

  private operationOf(call) {
    const { verb, owner, labels, cost, count, maxWaitMs, idempotencyKey, ttlMs, hold } = call;
    const held = this.holds.at(-1 - hold) ?? this.holds[0];
    const isOnHold = ['settle', 'release', 'extend'].includes(verb);
    if (verb === 'read' || (isOnHold && !held)) {
      return this.resolved(owner, { verb: 'read', everyLimit: hold > 2 }, new Map(), labels);
    }
    if (isOnHold) {
      const amounts = verb === 'settle' ? namedAmounts(cost, held.cost) : new Map();
      const reserved = Object.fromEntries(held.cost);
      const action = {
        verb,
        hold: held.hold,
        ttlMs,
        reserved,
        fingerprint: fingerprintOf(amounts),
      };
      return this.resolved(held.owner, action, amounts, held.labels);
    }

    const amounts = verb === 'charge' ? namedAmounts(cost) : callAmounts(cost);
    if (verb === 'check' && count) return this.resolved(owner, { verb, count }, amounts, labels);
    const action = { verb, maxWaitMs, ttlMs };
    if (idempotencyKey !== undefined) {
      action.idempotency = {
        id: `${verb} ${owner} ${idempotencyKey}`,
        fingerprint: String(idempotencyKey % 2 && fingerprintOf(amounts)),
        keepMs: verb === 'charge' ? SETTLE_WINDOW_MS : 600_000,
      };
    }
    if (verb === 'reserve') {
      const settleByMs = this.nowMs + ttlMs + SETTLE_WINDOW_MS;
      action.hold = { id: `${this.nowMs.toString(36)}.${this.holds.length}`, settleByMs };
      this.holds.push({ owner, labels, cost: amounts, hold: action.hold });
    }
    return this.resolved(owner, action, amounts, labels);
  }

  /** Only the first outcome of a repeat matters to a caller, and not what it was then charged. */
  private decide(operations: Operation[]) {
    return this.agreed(async (shard) =>
      (await shard.decide(operations)).map((outcome) => {
        if (outcome.status !== 'repeated') return outcome;
        const readings = outcome.readings.map(({ term, balance, waitMs, exceeded }) => {
          return { name: term.name, balance, waitMs, exceeded };
        });
        return { ...outcome, readings };
      }),
    );
  }

  private async call(calls, isUndone: boolean) {
    const operations = calls.map((call) => this.operationOf(call));
    const outcomes = await this.decide(operations);
    const records = recordsOf(operations, outcomes);
    for (const record of records) this.book(record);
    if (!isUndone) return;

    const undos = undosOf(records, String(++this.batches));
    (await this.decide(undos)).forEach(({ status }, at) => {
      this.seen.add(`undo ${status}`);
      if (status === 'done') this.post({ ...undos[at].action, undoId: undos[at].action.id });
    });
    for (const { status } of await this.decide(undos)) expect(status).not.toBe('done');
  }

  private total(tenantId, ownerId, balanceId, periodEndMs) {
    const id = [ownerId, balanceId, periodEndMs].join();
    const blank = { kind: 'total', tenantId, ownerId, balanceId, periodEndMs, used: 0, granted: 0 };
    if (!this.totals.has(id)) this.totals.set(id, blank);
    return this.totals.get(id);
  }

  private post(record) {
    for (const effect of effectsOf(record).filter(({ kind }) => kind === 'budget')) {
      const { tenantId, ownerId, balanceId, periodEndMs, used, granted } = effect;
      const total = this.total(tenantId, ownerId, balanceId, periodEndMs);
      total.used += used;
      total.granted += granted;
    }
  }

  /** Each chain has paid the cost between its budgets, and each has used what was posted to it. */
  private book(record) {
    const { operation, outcome } = record;
    this.seen.add(outcome.status);
    if (outcome.rest && outcome.count > 1) this.seen.add('a run that ended');
    this.post(record);
    if (outcome.status !== 'done') return;
    const { isCharged } = factsOf(record, false) ?? {};

    for (const chain of chainsOf(outcome.readings)) {
      const { kind, meter, realOffset, isSilent } = chain[0].term;
      if (kind !== 'budget' || realOffset || isSilent || chain.some(({ skipped }) => skipped))
        continue;
      if (operation.action.verb === 'withdraw') continue;
      const paid = chain.map(({ charged }) => charged);
      const cost = isCharged ? (operation.cost.get(meter) ?? 0) : 0;
      expect(paid.reduce((sum, amount) => sum + amount)).toBe(cost);
      if (paid.filter(Boolean).length > 1) this.seen.add('a split cost');
    }
    outcome.readings.forEach(({ owner, term, balance, charged }, slot) => {
      if (term.kind !== 'budget') return;
      if (term.isGrant && charged) this.seen.add('a grant that paid');
      if (term.isLapsed && charged) this.seen.add('a lapsed grant that paid');
      const where = [operation[owner].id, operation.balanceIds[slot], balance.endMs];
      const { used, granted } = this.total(operation.tenant.id, ...where);
      expect([balance.used, balance.granted]).toEqual([used, granted]);
    });
  }

  private async grant({ owner, labels, grant }) {
    const { id: ownerId, limits } = this.owners[owner];
    const tenantId = OWNERS[OWNERS[owner].tenant].id;
    const adjustments = limits.termsAt(this.nowMs, labels).limits.flatMap((term) => {
      const balance = { tenantId, ownerId, balanceId: balanceIdFor(ownerId, term, labels) };
      if (term.kind === 'bucket') return { kind: 'bucket', ...balance, permits: grant };
      if (term.kind !== 'budget' || term.isGrant || term.realOffset) return [];
      this.total(tenantId, ownerId, balance.balanceId, term.endMs).granted += grant;
      return { kind: 'budget', ...balance, periodEndMs: term.endMs, used: 0, granted: grant };
    });
    await this.agreed((shard) => shard.adjust(adjustments));
  }

  private async withdraw({ owner, withdrawal: amount, isVoid }) {
    const read = this.resolved(owner, { verb: 'read', everyLimit: true }, new Map(), undefined);
    const slot = (read.key ?? read.tenant).terms.limits.findLastIndex(
      ({ name }) => name === 'credit',
    );
    if (slot < 0) return;
    const idempotency = { id: `withdrawal ${++this.batches}`, fingerprint: '', keepMs: 600_000 };
    const operation = { ...read, action: { verb: 'withdraw', slot, amount, isVoid, idempotency } };
    const [outcome] = await this.decide([operation]);
    this.book({ operation, outcome });
    const taken = outcome.readings.reduce((sum, { charged }) => sum + charged, 0);
    if (!isVoid) expect(taken).toBe(amount);
    if (outcome.readings.some(({ term, charged }) => term.isGrant && charged)) {
      this.seen.add('a grant that was withdrawn');
    }
    expect(await this.decide([operation])).toMatchObject([{ status: 'repeated' }]);
  }

  private async recover() {
    const totals = [...this.totals.values()].filter(({ used, granted }) => used || granted);
    await this.agreed((shard) => shard.recover(totals));
  }
}

describeWith('redis')('the Lua and the in-memory engine', () => {
  it.each([2027, 7, 311])(
    'agree on any mix of operations, edits, undos, recoveries and clock steps (seed %i)',
    async (seed) => {
      const seen = new Set<string>();
      await fc.assert(
        fc.asyncProperty(scenario, async ([firstLimits, steps]) => {
          const play = new Play(firstLimits, seen);
          const open = (kind: EngineKind) => openShard(kind, () => play.nowMs, CAPS);
          play.shards = [await open('memory'), await open('redis')];
          try {
            for (const step of steps) await play.take(step);
            await play.finish();
          } finally {
            await play.shards[1].close();
          }
        }),
        { seed, numRuns: Number(process.env.PROPERTY_RUNS ?? 25), endOnFailure: true },
      );
      const statuses = `done refused repeated too_many_holds too_many_balances idempotency_conflict
        reservation_closed reservation_expired`.split(/\s+/);
      const wanted = [
        ...statuses,
        'undo done',
        'a split cost',
        'a grant that paid',
        'a lapsed grant that paid',
        'a grant that was withdrawn',
        'a run that ended',
      ];
      expect([...seen]).toEqual(expect.arrayContaining(wanted));
    },
    600_000,
  );
});
