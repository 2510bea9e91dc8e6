import { RefusedError } from '../errors';
import type { CallOptions, Settings } from '../options';
import type { Transport } from '../transport/transport';
import { sleep } from '../transport/waiting';
import type {
  ChargeRequest,
  CheckRequest,
  Cost,
  Decision,
  LabelsInput,
  ReserveRequest,
} from '../types';
import { askUntilAllowed } from './acquire';
import { Batcher } from './batcher';
import { roundedUp } from './cost';
import {
  type HeldCall,
  type HoldActions,
  holdDuring,
  holdUntilFinished,
  type Reservation,
  type Setters,
} from './reservation';
import { Settlements } from './settlements';

const DEFAULT_ACQUIRE_MS = 60_000;
const DEFAULT_TTL_MS = 30_000;

function withIdempotencyKey<Request extends CheckRequest>(request: Request): Request {
  return { ...request, idempotencyKey: request.idempotencyKey ?? crypto.randomUUID() };
}

function orThrow(decision: Decision): Decision {
  if (!decision.allowed) throw new RefusedError(decision);
  return decision;
}

/** The half of the client that asks for decisions. */
export class DecisionClient {
  readonly #settings: Settings;
  readonly #batcher: Batcher;
  readonly #settlements: Settlements;

  constructor(transport: Transport, settings: Settings) {
    this.#settings = settings;
    this.#batcher = new Batcher(transport, settings);
    this.#settlements = new Settlements(this, settings);
  }

  /** Decides and charges one call. A refusal is returned, and concurrent checks share a request. */
  check(request: CheckRequest, options?: CallOptions): Promise<Decision> {
    return this.#batcher.check(request, options?.signal);
  }

  /**
   * Resolves when the call may proceed, waiting up to `maxWaitMs` (default 60,000, and it may be
   * more). Throws `RefusedError` as soon as that is not enough.
   */
  async acquire(request: CheckRequest, options: CallOptions = {}): Promise<Decision> {
    const decision = await askUntilAllowed(
      (attempt) => this.check(attempt, options),
      { ...request, maxWaitMs: request.maxWaitMs ?? DEFAULT_ACQUIRE_MS },
      options.signal,
    );
    if (decision.waitMs) await sleep(decision.waitMs, options.signal);
    return decision;
  }

  /** Holds a cost and a concurrency slot, until settled, released or `ttlMs` has passed. */
  async reserve(request: ReserveRequest, options?: CallOptions): Promise<Decision> {
    return this.#batcher.call('reserve', withIdempotencyKey(request), options?.signal);
  }

  /**
   * Charges a reservation's true cost. A meter left out is charged as reserved. `labels` are merged
   * over the reservation's, for its price and reports.
   */
  async settle(
    reservationId: string,
    cost?: Cost,
    options?: CallOptions & { labels?: LabelsInput },
  ): Promise<Decision> {
    const settlement = { id: reservationId, cost: roundedUp(cost), labels: options?.labels };
    return this.#batcher.call('settle', settlement, options?.signal);
  }

  /** With `keepBuckets`, buckets keep what the hold took, so that failed work is still paced. */
  async release(
    reservationId: string,
    { keepBuckets, signal }: CallOptions & { keepBuckets?: boolean } = {},
  ): Promise<Decision> {
    return this.#batcher.call('release', { id: reservationId, keepBuckets }, signal);
  }

  /** Keeps a reservation open for `ttlMs` from now. An expiry may charge the `cost` so far. */
  async extend(
    reservationId: string,
    ttlMs: number,
    options?: CallOptions & { cost?: Cost },
  ): Promise<Decision> {
    const extension = { id: reservationId, ttlMs, cost: roundedUp(options?.cost) };
    return this.#batcher.call('extend', extension, options?.signal);
  }

  /** Records a cost already incurred, even into debt. Throws unless the cost was recorded. */
  async charge(request: ChargeRequest, options?: CallOptions): Promise<Decision> {
    const charge = withIdempotencyKey({ ...request, cost: roundedUp(request.cost) });
    return orThrow(await this.#batcher.call('charge', charge, options?.signal));
  }

  /**
   * Decides as `check` does, but holds the cost until `finish` tells whether budgets pay it.
   * Buckets stay charged either way.
   */
  async hold(request: CheckRequest): Promise<HeldCall> {
    const decision = await this.reserve({ ...request, ttlMs: DEFAULT_TTL_MS });
    const id = decision.reservationId;
    if (id === undefined) return { decision, finish: () => Promise.resolve() };
    return {
      decision,
      finish: holdUntilFinished(this.#actionsOn(id, DEFAULT_TTL_MS), DEFAULT_TTL_MS),
    };
  }

  /**
   * Reserves, runs `work` while extending the hold, and settles at the cost that `work` set, else
   * as reserved. If `work` throws before setting a cost, the hold is released. A refusal throws
   * `RefusedError`.
   */
  async withReservation<Result>(
    request: Partial<ReserveRequest>,
    work: (reservation: Reservation) => Result | Promise<Result>,
    { signal }: CallOptions = {},
  ): Promise<Result> {
    const { ttlMs = DEFAULT_TTL_MS, maxWaitMs = 0 } = request;
    signal?.throwIfAborted();
    // The request itself is never aborted: a hold whose id went unheard could not be released.
    const decision = await askUntilAllowed<ReserveRequest>(
      (attempt) => this.reserve(attempt),
      { ...request, ttlMs, maxWaitMs },
      signal,
    );
    const run = async (setters: Setters): Promise<Result> => {
      if (decision.waitMs) await sleep(decision.waitMs, signal);
      signal?.throwIfAborted();
      return work({ decision, ...setters });
    };
    const id = decision.reservationId;
    if (id === undefined) return run({ setCost: () => undefined, setLabels: () => undefined });
    return holdDuring(this.#actionsOn(id, ttlMs), ttlMs, run);
  }

  #actionsOn(id: string, ttlMs: number): HoldActions {
    return {
      extend: (cost) => this.extend(id, ttlMs, { cost }),
      settle: (cost, labels) => this.#settlements.settle(id, cost, labels),
      release: (keepBuckets) => this.#settlements.release(id, keepBuckets),
      onError: this.#settings.onError,
    };
  }
}
