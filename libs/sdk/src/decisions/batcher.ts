import { COMPACT_TYPE } from '@weir/http';
import type { WeirError } from '../errors';
import type { Settings } from '../options';
import { type AttemptResult, undecidedError } from '../transport/attempt-result';
import type { Transport } from '../transport/transport';
import { backoffMs } from '../transport/waiting';
import type { CheckRequest, Decision } from '../types';
import {
  type BatchRoute,
  bodyOf,
  CALLS,
  CHECKS,
  decisionsIn,
  errorsByGroup,
  groupsOf,
  problemIn,
} from './batch-format';
import { BatchQueue, type Queued } from './batch-queue';

/** Each is safe to repeat: the first two carry an idempotency key, and the others an `id`. */
type Verb = 'reserve' | 'charge' | 'settle' | 'release' | 'extend';

interface Pending extends Queued {
  subject?: string;
  mayMerge?: boolean;
  repeatable: boolean;
  /** Whether an outage gives it the decision of `whenUnavailable`, and not an error. */
  fallsBack: boolean;
  retries: number;
  signal: AbortSignal | undefined;
  /** Set while a request carries it: tells that request that it has one caller fewer. */
  leave: (() => void) | undefined;
  resolve(decision: Decision): void;
  reject(reason: unknown): void;
}

/**
 * Weir rolls back a check only if its connection closes. So a caller that aborts is let go at once
 * only while no request carries its call. Otherwise it gets what becomes of that request.
 */
function heedSignal(call: Pending, signal: AbortSignal): void {
  const abort = (): void => (call.leave ? call.leave() : call.reject(signal.reason));
  const { resolve, reject } = call;
  const andStopListening =
    <Value>(end: (value: Value) => void) =>
    (value: Value): void => {
      signal.removeEventListener('abort', abort);
      end(value);
    };
  signal.throwIfAborted();
  signal.addEventListener('abort', abort);
  call.resolve = andStopListening(resolve);
  call.reject = andStopListening(reject);
}

/** Sends concurrent calls in shared requests, and checks that are alike as one with a count. */
export class Batcher {
  readonly #transport: Transport;
  readonly #settings: Settings;
  readonly #checks: BatchQueue<Pending> = new BatchQueue((batch) =>
    this.#post(CHECKS, this.#checks, batch),
  );
  readonly #calls: BatchQueue<Pending> = new BatchQueue((batch) =>
    this.#post(CALLS, this.#calls, batch),
  );

  constructor(transport: Transport, settings: Settings) {
    this.#transport = transport;
    this.#settings = settings;
  }

  check(request: CheckRequest, signal?: AbortSignal): Promise<Decision> {
    return new Promise((resolve, reject) => {
      const repeatable = request.idempotencyKey !== undefined;
      const call = {
        json: JSON.stringify(request),
        subject: request.key ?? request.keyId ?? request.tenantId,
        mayMerge: !repeatable && request.maxWaitMs === undefined,
        repeatable,
        fallsBack: true,
        retries: 0,
        signal,
        leave: undefined,
        resolve,
        reject,
      };
      if (signal) heedSignal(call, signal);
      this.#checks.add(call);
    });
  }

  call(verb: Verb, body: object, signal?: AbortSignal): Promise<Decision> {
    return new Promise((resolve, reject) => {
      const call = {
        json: JSON.stringify({ [verb]: body }),
        repeatable: true,
        fallsBack: verb === 'reserve',
        retries: 0,
        signal,
        leave: undefined,
        resolve,
        reject,
      };
      if (signal) heedSignal(call, signal);
      this.#calls.add(call);
    });
  }

  async #post(route: BatchRoute, queue: BatchQueue<Pending>, queued: Pending[]): Promise<void> {
    const batch = queued.filter(({ signal, reject }) => {
      if (signal?.aborted) reject(signal.reason);
      return !signal?.aborted;
    });
    if (batch.length === 0) return;
    const groups = groupsOf(batch);
    try {
      const result = await this.#attempt(route, groups, batch);
      if (result.kind === 'answered') {
        const inOrder =
          groups.length === batch.length ? batch : ([] as Pending[]).concat(...groups);
        this.#deliver(queue, inOrder, decisionsIn(result.body, batch.length, this.#settings.url));
      } else if (result.kind === 'rejected') {
        this.#isolate(route, queue, groups, result.error);
      } else {
        this.#retry(queue, batch, result.error, result.kind === 'lost');
      }
    } catch (error) {
      for (const { signal, reject } of batch) reject(signal?.aborted ? signal.reason : error);
    }
  }

  /** One request, whose connection is closed once every caller has aborted. */
  async #attempt(route: BatchRoute, groups: Pending[][], batch: Pending[]): Promise<AttemptResult> {
    const deserted = new AbortController();
    let callers = batch.length;
    const leave = (): void => void (--callers === 0 && deserted.abort());
    const abortable = batch.filter(({ signal }) => signal);
    for (const call of abortable) call.leave = leave;
    try {
      return await this.#transport.attempt({
        method: 'POST',
        path: route.path,
        body: bodyOf(route, groups, batch.length),
        accept: COMPACT_TYPE,
        timeoutMs: this.#settings.timeoutMs,
        signal: deserted.signal,
      });
    } finally {
      for (const call of abortable) call.leave = undefined;
    }
  }

  #deliver(queue: BatchQueue<Pending>, batch: Pending[], decisions: Decision[]): void {
    const undecided: Pending[] = [];
    batch.forEach((call, index) => {
      const decision = decisions[index]!;
      const problem = problemIn(decision);
      if (problem) call.reject(problem);
      else if (decision.code === 'unavailable') undecided.push(call);
      else call.resolve(decision);
    });
    if (undecided.length > 0) this.#retry(queue, undecided, undecidedError(), false);
  }

  /** A rejected batch charged nothing: fail the calls at fault, and send the others again. */
  #isolate(
    route: BatchRoute,
    queue: BatchQueue<Pending>,
    groups: Pending[][],
    error: WeirError,
  ): void {
    const faults = errorsByGroup(route, error);
    for (const [index, fault] of faults) for (const call of groups[index] ?? []) call.reject(fault);
    const others = groups.filter((_, index) => !faults.has(index));
    if (others.length < groups.length) return queue.send(others.flat());
    if (groups.length === 1 || (error.status !== 400 && error.status !== 413)) throw error;
    // The body as a whole was refused, so halve it until the cause stands alone.
    queue.send(groups.slice(0, groups.length >> 1).flat());
    queue.send(groups.slice(groups.length >> 1).flat());
  }

  #retry(
    queue: BatchQueue<Pending>,
    batch: Pending[],
    error: WeirError,
    perhapsCharged: boolean,
  ): void {
    const { retries, whenUnavailable, onError } = this.#settings;
    const allowed = whenUnavailable === 'allow';
    const again: Pending[] = [];
    let fellBack = false;
    for (const call of batch) {
      if (call.signal?.aborted) call.reject(call.signal.reason);
      else if ((call.repeatable || !perhapsCharged) && call.retries++ < retries) again.push(call);
      else if (!call.fallsBack) call.reject(error);
      else {
        call.resolve({
          allowed,
          code: 'unavailable',
          retryAfterMs: allowed ? 0 : 1000,
          limits: [],
        });
        fellBack = true;
      }
    }
    if (fellBack) onError(error);
    if (again.length > 0) setTimeout(() => queue.requeue(again), backoffMs(again[0]!.retries - 1));
  }
}
