import type { BatchId, Journal, JournalEntry } from '@weir/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { inPages, type JournalStore } from './journal-store';

/** Entries that no answer waits for gather for this long. */
const GATHER_MS = 20;
const RETRY_MS = 50;

interface Waiting {
  entries: JournalEntry[];
  /** Until its calls are answered. */
  answer?: (stands: boolean) => void;
}

export interface CommitterOptions {
  store: JournalStore;
  /** How long an answer waits for its commit: 0 for not at all, and Infinity for as long as it takes. */
  patienceMs: number;
  abandon: Journal['abandon'];
  /** Told of each batch that is answered uncommitted, as the store is away. */
  onBypass(): void;
  /** Told why the store is away, and undefined when it is back. */
  onTrouble(error: unknown): void;
}

/**
 * Makes a process's journal entries durable, in their order, with one write for all that are
 * waiting. While the store is away it keeps them, and their calls are answered without it.
 */
export class Committer implements Journal {
  isAway = false;
  private readonly waiting: Waiting[] = [];
  private writing?: Promise<void>;
  private gathering?: NodeJS.Timeout;
  private lastError: unknown;
  private closed = false;

  constructor(readonly options: CommitterOptions) {}

  commit(entries: JournalEntry[]): Promise<boolean> {
    const patienceMs = this.options.store.isFailing ? Infinity : this.options.patienceMs;
    if (this.isAway || patienceMs === 0) {
      if (this.isAway) this.options.onBypass();
      for (const entry of entries) this.commitLater(entry);
      return Promise.resolve(true);
    }
    return new Promise((resolve) => {
      // If this process was the slow one, the reply is waiting: let the event loop read it first.
      const loseHope = (): unknown => setImmediate(() => waiting.answer && this.bypass());
      const timer = patienceMs === Infinity ? undefined : setTimeout(loseHope, patienceMs);
      const waiting: Waiting = {
        entries,
        answer(stands) {
          clearTimeout(timer);
          waiting.answer = undefined;
          resolve(stands);
        },
      };
      this.waiting.push(waiting);
      void this.flush();
    });
  }

  commitLater(entry: JournalEntry): void {
    this.waiting.push({ entries: [entry] });
    this.gathering ??= setTimeout(() => {
      this.gathering = undefined;
      void this.flush();
    }, GATHER_MS);
  }

  abandon(batch: BatchId, isSettled: Promise<boolean>): Promise<void> {
    return this.options.abandon(batch, isSettled);
  }

  /** Starts to write what is waiting, and resolves when the writing pauses. */
  flush(): Promise<void> {
    if (!this.writing && this.waiting.length > 0 && !this.closed) this.writing = this.writeAll();
    return this.writing ?? Promise.resolve();
  }

  close(): void {
    this.closed = true;
  }

  private bypass(): void {
    const { patienceMs, onTrouble, onBypass } = this.options;
    this.isAway = true;
    onTrouble(this.lastError ?? new Error(`No commit in ${patienceMs} ms`));
    for (const { answer } of this.waiting) {
      if (answer) onBypass();
      answer?.(true);
    }
  }

  private async writeAll(): Promise<void> {
    do {
      try {
        await this.writePage();
        this.lastError = undefined;
      } catch (error) {
        this.lastError = error;
        if (!this.waiting.some(({ answer }) => answer)) this.bypass();
        await sleep(RETRY_MS);
      }
    } while (this.waiting.length > 0 && !this.closed && (this.isPressing || !this.gathering));
    this.writing = undefined;
  }

  private get isPressing(): boolean {
    return this.isAway || this.waiting.some(({ answer }) => answer);
  }

  private async writePage(): Promise<void> {
    const { store, patienceMs, onTrouble } = this.options;
    const sizeOf = ({ entries }: Waiting): number => entries.at(-1)!.bytes.length;
    const [page = []] = inPages(this.waiting, sizeOf);
    const isAll = page.length === this.waiting.length;
    const handovers = page.flatMap((waiting) =>
      waiting.entries.map((entry) => ({ entry, isAnswered: !waiting.answer, waiting })),
    );
    const startedAt = performance.now();
    const voided = new Set(
      (await store.write(handovers)).map((place) => handovers[place]!.waiting),
    );

    // What was answered meanwhile cannot be void, so it is written again as answered.
    const again = [...voided].filter(({ answer }) => !answer);
    this.waiting.splice(0, page.length, ...again);
    for (const waiting of page) waiting.answer?.(!voided.has(waiting));

    const isInTime = patienceMs === 0 || performance.now() - startedAt < patienceMs;
    if (this.isAway && (this.waiting.length === 0 || (isAll && isInTime))) {
      this.isAway = false;
      onTrouble(undefined);
    }
  }
}
