import type { Engine, EntryCopy, OpenHold, Request, Result } from '../engine';
import { BatchSender, type SenderOptions } from './batch-sender';
import { Batcher, type BatcherOptions } from './batcher';
import { type RedisOptions, RedisShards } from './redis-shards';

type HoldRow = [expiresAtMs: number, keyId: Buffer, ...metersAndAmounts: (Buffer | number)[]];

/** The limits as Lua on Redis, shared by any number of processes. */
export class RedisEngine extends RedisShards implements Engine {
  private readonly batchers = new Map<string, Batcher>();

  constructor(options: RedisOptions & SenderOptions & BatcherOptions) {
    super(options);
    this.client.on('error', options.onTrouble);
    this.client.on('ready', () => options.onTrouble(undefined));
    for (const shard of this.shards) {
      const sender = new BatchSender(this.scriptsOf(shard), options);
      this.batchers.set(shard, new Batcher(sender, options));
    }
  }

  run(shard: string, request: Request): Promise<Result> {
    return this.batchers.get(shard)!.run(request);
  }

  isAnswering(shard: string): boolean {
    return this.batchers.get(shard)!.sender.inDoubtBatch === undefined;
  }

  async openHolds(tenantId: string): Promise<OpenHold[]> {
    const rows = await this.scriptsOf(this.shardOf(tenantId)).run<HoldRow[]>('openHolds', tenantId);
    return rows.map(([expiresAtMs, keyId, ...pairs]) => {
      const cost: OpenHold['cost'] = {};
      for (let at = 0; at < pairs.length; at += 2) cost[String(pairs[at])] = Number(pairs[at + 1]);
      return { keyId: keyId.toString() || null, cost, expiresAtMs };
    });
  }

  takeCopies(): EntryCopy[] {
    return [...this.batchers.values()].flatMap(({ sender }) => sender.copies.splice(0));
  }

  override async close(): Promise<void> {
    for (const { sender } of this.batchers.values()) sender.close();
    await super.close();
  }
}
