import type { Engine, Request, Result } from '../engine';
import { BatchSender, type SenderOptions } from './batch-sender';
import { Batcher, type BatcherOptions } from './batcher';
import { type RedisOptions, RedisShards } from './redis-shards';

/** The limits as Lua on Redis, shared by any number of processes. */
export class RedisEngine extends RedisShards implements Engine {
  connections = 0;
  private readonly batchers = new Map<string, Batcher>();

  constructor(options: RedisOptions & SenderOptions & BatcherOptions) {
    super(options);
    this.client.on('error', options.onTrouble);
    this.client.on('ready', () => options.onTrouble(undefined));
    for (const event of ['ready', '+node']) this.client.on(event, () => (this.connections += 1));
    for (const shard of this.shards) {
      const sender = new BatchSender(this.scriptsOf(shard), options, () => this.connections);
      this.batchers.set(shard, new Batcher(sender, options));
    }
  }

  run(shard: string, request: Request): Promise<Result> {
    return this.batchers.get(shard)!.run(request);
  }

  async isReady(shard: string): Promise<boolean> {
    return (await this.scriptsOf(shard).run('ready')) === 1;
  }

  isAnswering(shard: string): boolean {
    return this.batchers.get(shard)!.sender.inDoubtBatch === undefined;
  }

  override async close(): Promise<void> {
    for (const { sender } of this.batchers.values()) sender.close();
    await super.close();
  }
}
