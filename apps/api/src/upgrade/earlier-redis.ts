import { type Change, RedisLedgerEngine, type RedisOptions } from '@weir/engine';
import { reasonOf } from '../platform/reason';
import type { EarlierEntry } from './earlier-journal';
import type { EarlierRecord, RecordsPage } from './earlier-records';
import { unpack } from './earlier-shapes';
import readRecords from './lua/read-records.lua';
import takeOver from './lua/take-over.lua';
import { StoreAway } from './store-away';

const PAGE_ENTRIES = 50;

export function redisAway(reason: string): StoreAway {
  const message = `The Redis at REDIS_URL is needed to convert what an older Weir stored: ${reason}`;
  return new StoreAway('Redis', message);
}

const NO_CAPS = { maxRecords: Infinity, maxBalances: Number.MAX_SAFE_INTEGER };

function orAway<Reply>(reply: Promise<Reply>): Promise<Reply> {
  return reply.catch((error: unknown) => {
    throw redisAway(reasonOf(error));
  });
}

/** The shards as formats 1 and 2 left them. Their balances are laid out as today's are. */
export class EarlierRedis extends RedisLedgerEngine {
  constructor(private readonly options: RedisOptions) {
    super(options, NO_CAPS);
  }

  /** Moves on whenever an older process decides something. */
  async headOf(shard: string): Promise<string> {
    const packed = await orAway(this.client.hgetBuffer(this.keyOf(shard, 'state'), '#'));
    try {
      const { epoch, seq } = unpack<{ epoch: number; seq: number }>(packed!);
      return `${epoch}-${seq}`;
    } catch {
      return '';
    }
  }

  /** Under the shard's name as their sender, which is how the cursors of those formats know them. */
  async *journalPages(shard: string): AsyncGenerator<EarlierEntry[]> {
    const key = this.keyOf(shard, 'journal');
    for (let from = '-'; ;) {
      const page = await orAway(this.client.xrangeBuffer(key, from, '+', 'COUNT', PAGE_ENTRIES));
      if (page.length === 0) return;
      from = `(${String(page.at(-1)![0])}`;
      yield page.map(([id, fields]) => {
        const [epoch, seq] = String(id).split('-').map(Number) as [number, number];
        const place = { shard, sender: shard, epoch, seq, ordinal: seq, number: seq, stamp: 0 };
        return { ...place, degraded: false, fields, bytes: Buffer.concat(fields) };
      });
    }
  }

  async *recordPages(shard: string): AsyncGenerator<RecordsPage> {
    const keys = [this.keyOf(shard, 'records'), this.keyOf(shard, 'detached')];
    let cursor = '0';
    do {
      const reply = await orAway(this.client.callBuffer('eval', [readRecords, 2, ...keys, cursor]));
      const [next, memos, ...records] = reply as [Buffer, Buffer, ...[Buffer, Buffer][]];
      cursor = String(next);
      yield {
        memos: unpack(memos),
        records: records.map(([packed, outcome]) => ({
          ...unpack<EarlierRecord>(packed),
          outcome,
        })),
      };
    } while (cursor !== '0');
  }

  /**
   * Gives a shard's buckets the changes that they missed, and leaves it with no marker, so that the
   * next sync recovers it. False, with nothing changed, if it has moved on from `head`.
   */
  async handOver(
    shard: string,
    head: string,
    changesSince: (fence: number) => Promise<Change[] | undefined>,
  ): Promise<boolean> {
    const [state, roomsDue] = [this.keyOf(shard, 'state'), this.keyOf(shard, 'rooms-due')];
    const fence = (await orAway(this.client.eval(takeOver, 2, state, roomsDue, head))) as
      number | null;
    if (fence === null) return false;
    const changes = fence < 0 ? undefined : await changesSince(fence);
    if (changes?.length) await orAway(this.raiseFence(shard, changes));
    await orAway(this.client.hdel(state, '#'));
    return true;
  }

  private keyOf(shard: string, name: string): string {
    return `weir:v1:${this.options.namespace}:{${shard}}:${name}`;
  }
}
