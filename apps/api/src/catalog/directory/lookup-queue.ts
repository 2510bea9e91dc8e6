import type { Reference } from '../owners/lookup-query';

const REFERENCES_PER_QUERY = 1000;
const MAX_WAITING_REFERENCES = 50_000;

interface Waiting {
  references: Reference[];
  resolve(): void;
  reject(error: unknown): void;
}

/** Looks misses up together, on one connection however many there are. */
export class LookupQueue {
  private readonly waiting: Waiting[] = [];
  private size = 0;
  private busy = false;

  constructor(private readonly load: (references: Reference[]) => Promise<void>) {}

  /** Rejects if the queue is full or Postgres is away. */
  add(references: Reference[]): Promise<void> {
    if (this.size >= MAX_WAITING_REFERENCES)
      return Promise.reject(new Error('Too many lookups are waiting'));
    return new Promise((resolve, reject) => {
      this.waiting.push({ references, resolve, reject });
      this.size += references.length;
      if (!this.busy) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.busy = true;
    while (this.waiting.length > 0) {
      const served: Waiting[] = [];
      const references: Reference[] = [];
      while (this.waiting.length > 0 && references.length < REFERENCES_PER_QUERY) {
        served.push(this.waiting.shift()!);
        references.push(...served.at(-1)!.references);
      }
      this.size -= references.length;
      try {
        await this.load(references);
        for (const { resolve } of served) resolve();
      } catch (error) {
        for (const { reject } of [...served, ...this.waiting.splice(0)]) reject(error);
        this.size = 0;
      }
    }
    this.busy = false;
  }
}
