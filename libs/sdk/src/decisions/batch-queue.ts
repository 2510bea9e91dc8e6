export interface Queued {
  /** Its part of a request's body. */
  json: string;
}

const MAX_BATCH_SIZE = 1000;
/** At three bytes a character, still within Weir's 1 MiB body. */
const MAX_BATCH_CHARACTERS = 340_000;
/**
 * Cloudflare Workers, and the edge runtimes built like it, cancel a request that waits on another's
 * fetch. There no call waits for a request ahead of it.
 */
const MAX_IN_FLIGHT = 'WebSocketPair' in globalThis || 'EdgeRuntime' in globalThis ? Infinity : 2;
/** From this size, two halves beat one batch: each is decided while the other is being read. */
const MIN_SIZE_TO_HALVE = 128;

/**
 * Sends calls as soon as the current tick ends. While two requests are out, further calls gather
 * for the next, so batches grow with the load and no timer delays a lone call.
 */
export class BatchQueue<Item extends Queued> {
  readonly #post: (batch: Item[]) => Promise<void>;
  #queue: Item[] = [];
  #inFlight = 0;
  #flushDue = false;

  /** `post` never rejects. */
  constructor(post: (batch: Item[]) => Promise<void>) {
    this.#post = post;
  }

  add(item: Item): void {
    this.#queue.push(item);
    this.#flushSoon();
  }

  /** Puts items back ahead of the others. */
  requeue(items: Item[]): void {
    this.#queue = items.concat(this.#queue);
    this.#flushSoon();
  }

  /** Sends these at once, as a batch of their own. */
  send(batch: Item[]): void {
    if (batch.length === 0) return;
    this.#inFlight++;
    void this.#post(batch).finally(() => {
      this.#inFlight--;
      this.#flushSoon();
    });
  }

  #flushSoon(): void {
    if (this.#flushDue) return;
    this.#flushDue = true;
    queueMicrotask(() => {
      this.#flushDue = false;
      // A full batch gains nothing by waiting, and a stalled Weir must not make the queue grow.
      while (this.#queue.length >= (this.#inFlight < MAX_IN_FLIGHT ? 1 : MAX_BATCH_SIZE)) {
        this.send(this.#takeBatch());
      }
    });
  }

  #takeBatch(): Item[] {
    const { length } = this.#queue;
    const halve = this.#inFlight === 0 && length >= MIN_SIZE_TO_HALVE;
    const most = Math.min(halve ? length >> 1 : length, MAX_BATCH_SIZE);
    let size = 0;
    let characters = 0;
    for (const { json } of this.#queue) {
      characters += json.length + 1;
      if (size === most || (size > 0 && characters > MAX_BATCH_CHARACTERS)) break;
      size++;
    }
    return this.#queue.splice(0, size);
  }
}
