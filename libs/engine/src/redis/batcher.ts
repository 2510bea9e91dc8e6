import type { Request, Result, Touch } from '../engine';
import { isBinding, type Journal } from '../rules/journal';
import type { Operation } from '../rules/operation';
import type { BatchSender, Reply } from './batch-sender';
import { RequestQueue, type Waiting } from './request-queue';

const AWAY: Result = { kind: 'unavailable', reason: 'away' };
const OVERLOADED: Result = { kind: 'unavailable', reason: 'overloaded' };
const UNRESTORED: Result = { kind: 'unrestored' };
const OUTDATED: Result = { kind: 'stale', fence: -1, changes: [] };

/** With this much work waiting, Redis starts on it while this process reads more. */
const EAGER_WORK = 128;
/** Less gathers during a commit, which its own would wait for anyway, but for no longer than this. */
const MAX_GATHER_MS = 5;

export interface BatcherOptions {
  timeoutMs: number;
  journal: Journal;
  onBatch(operations: number): void;
}

function undecidedResult(reply: Reply | undefined, revision: number): Result {
  if (reply?.kind === 'unrestored' || reply?.kind === 'other-period') return { kind: reply.kind };
  if (reply?.kind === 'backlog') return OVERLOADED;
  if (reply?.kind !== 'stale') return AWAY;
  const known = reply.touched.includes(null) ? [] : reply.touched;
  const changes = known.map((touched, index): Touch => ({
    revision: revision + index + 1,
    touched: JSON.parse(String(touched)) as string[],
  }));
  return { kind: 'stale', fence: reply.fence, changes };
}

/** Sends the requests that arrive together, or while a store is busy, as one script call. */
export class Batcher {
  private readonly queue = new RequestQueue();
  private sending = false;
  private scheduled = false;
  private gathering?: NodeJS.Timeout;

  constructor(
    readonly sender: BatchSender,
    private readonly options: BatcherOptions,
  ) {}

  run(request: Request): Promise<Result> {
    if (this.sender.inDoubtBatch) return Promise.resolve(AWAY);
    return new Promise((resolve, reject) => {
      if (!this.queue.add({ request, resolve, reject })) resolve(OVERLOADED);
      else if (this.queue.work >= EAGER_WORK) this.flush();
      else this.flushSoon();
    });
  }

  private flushSoon(): void {
    if (this.scheduled || this.sending || this.gathering) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.flush();
    });
  }

  private flush(): void {
    if (this.sending || this.queue.isEmpty) return;
    if (this.gathering && this.queue.work < EAGER_WORK) return;
    if (this.sender.inDoubtBatch) {
      for (const { resolve } of this.queue.take(Infinity)) resolve(AWAY);
      return;
    }

    const current: Waiting[] = [];
    let revision = Infinity;
    for (const waiting of this.queue.take()) {
      const ownRevision = waiting.request.revision();
      if (ownRevision < 0) {
        waiting.resolve(OUTDATED);
      } else {
        current.push(waiting);
        revision = Math.min(revision, ownRevision);
      }
    }
    if (current.length === 0) return this.flushSoon();
    this.sending = true;
    this.deliver(current, revision).catch((error: unknown) => {
      this.sending = false;
      for (const { reject } of current) reject(error);
      this.flushSoon();
    });
  }

  private gatherDuring(commit: Promise<unknown>): void {
    const end = (): void => {
      clearTimeout(timer);
      if (this.gathering !== timer) return;
      this.gathering = undefined;
      this.flush();
    };
    const timer = setTimeout(end, MAX_GATHER_MS);
    this.gathering = timer;
    commit.then(end, end);
  }

  private async deliver(batch: Waiting[], revision: number): Promise<void> {
    const operations: Operation[] = [];
    for (const { request } of batch) operations.push(...request.operations);
    this.options.onBatch(operations.length);
    const allowedMs = this.options.timeoutMs;
    const giveUpAt = performance.now() + allowedMs;

    let reply = await this.sender.send(operations, revision, allowedMs);
    // Such a reply has corrected the clock, so the next try has the right deadline.
    for (let tries = 1; reply?.kind === 'late'; tries++) {
      const leftMs = giveUpAt - performance.now();
      if (leftMs <= 0 && tries > 1) break;
      reply = await this.sender.send(operations, revision, Math.max(leftMs, allowedMs / 5));
    }

    if (reply?.kind !== 'decided') {
      const result = undecidedResult(reply, revision);
      this.sending = false;
      for (const { resolve } of batch) resolve(result);
      // Not at once: these callers are about to catch up, and the next batch should benefit.
      return this.flushSoon();
    }

    const { outcomes, entries } = reply;
    const { journal } = this.options;
    // Handed over before the next batch is sent, so that entries are committed in their order.
    const committing = isBinding(operations, outcomes) && journal.commit(entries);
    if (committing) this.gatherDuring(committing);
    else if (entries.length > 0) journal.commitLater(entries.at(-1)!);
    this.sending = false;
    this.flush();
    const isVoid = committing && !(await committing);
    let next = 0;
    for (const { request, resolve } of batch) {
      const own = outcomes.slice(next, (next += request.operations.length));
      resolve(isVoid ? UNRESTORED : { kind: 'decided', outcomes: own });
    }
  }
}
