import type { Cluster, Redis } from 'ioredis';
import { unpack } from '../codecs/outcome-codec';
import type { ShardStatus } from '../engine';
import type { StoreClock } from '../rules/store-clock';
import { connect, createClient, type RedisAddress } from './connection';
import { ShardScripts } from './scripts';
import { CLUSTER_SHARDS, shardOf, SINGLE_SHARD } from './shards';

export interface RedisOptions {
  address: RedisAddress;
  /** Keeps installations that share a server apart. */
  namespace: string;
  timeoutMs: number;
  clock: StoreClock;
}

/** Those of its fields that say where a shard stands. recover.lua has them all. */
interface Marker extends Omit<ShardStatus, 'fence' | 'backlogBytes' | 'nowMs'> {
  fence: number;
  offset: number;
  trimmedOffset: number;
}

const NO_MARKER: Marker = {
  ready: false,
  isKept: false,
  epoch: 0,
  seq: 0,
  stamp: 0,
  trimmedSeq: 0,
  fence: -1,
  offset: 0,
  trimmedOffset: 0,
};

/** An installation's shards, through one connection to Redis. */
export class RedisShards {
  readonly shards: readonly string[];
  protected readonly client: Redis | Cluster;
  private readonly clock: StoreClock;
  private readonly scriptsByShard = new Map<string, ShardScripts>();

  constructor({ address, namespace, timeoutMs, clock }: RedisOptions) {
    this.shards = address.mode === 'cluster' ? CLUSTER_SHARDS : SINGLE_SHARD;
    this.client = createClient(address, timeoutMs);
    this.clock = clock;
    for (const name of this.shards) {
      this.scriptsByShard.set(
        name,
        new ShardScripts(this.client, namespace, name, clock.fixedNowMs),
      );
    }
  }

  /** Resolves when Redis is ready, or soon if it is away. The connection keeps trying by itself. */
  async connect(): Promise<void> {
    await connect(this.client);
  }

  shardOf(tenantId: string): string {
    return shardOf(tenantId, this.shards);
  }

  async status(shard: string): Promise<ShardStatus> {
    const sentAt = performance.now();
    const [nowMs, packed] = await this.scriptsOf(shard).run<[number, Buffer?]>('status');
    this.clock.observe(nowMs, sentAt);
    const marker = { ...NO_MARKER, ...(packed && unpack<Marker>(packed)) };
    const fence = marker.fence < 0 ? undefined : marker.fence;
    return { ...marker, nowMs, fence, backlogBytes: marker.offset - marker.trimmedOffset };
  }

  async close(): Promise<void> {
    this.client.disconnect();
  }

  protected scriptsOf(shard: string): ShardScripts {
    return this.scriptsByShard.get(shard)!;
  }
}
