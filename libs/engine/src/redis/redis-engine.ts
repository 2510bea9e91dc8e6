import type { Cluster, Redis } from 'ioredis';
import type { Engine, OpenHold, Request, Result, ShardStatus } from '../engine';
import type { Adjustment, Change } from '../rules/change';
import type { JournalEntry, JournalPosition } from '../rules/journal';
import { Batcher, type BatcherOptions } from './batcher';
import { connect, createClient, evictionPolicies, type RedisAddress } from './connection';
import { PackedEntry } from './journal-codec';
import { Lane, type LaneOptions } from './lane';
import { RedisClock } from './redis-clock';
import { ShardScripts } from './scripts';
import { CLUSTER_SHARDS, shardOf, SINGLE_SHARD } from './shards';

export interface RedisEngineOptions extends LaneOptions, BatcherOptions {
  address: RedisAddress;
  /** Keeps installations that share a server apart. */
  namespace: string;
  /** For tests: the time that scripts use instead of Redis's. */
  fixedNowMs?: () => number;
}

type StatusReply = [number, number, number, number, number, number, number];

interface Shard {
  scripts: ShardScripts;
  lane: Lane;
  batcher: Batcher;
  sweepCursor: number;
  /** How many entries of the size last seen make a page. */
  pageEntries: number;
}

const JOURNAL_PAGE_BYTES = 512 * 1024;
const MAX_PAGE_ENTRIES = 200;
/** Keeps each script call to a few milliseconds. */
const ADJUSTMENTS_PER_CALL = 1000;

/** The limits as Lua on Redis, shared by any number of processes. */
export class RedisEngine implements Engine {
  readonly shards: readonly string[];
  private readonly client: Redis | Cluster;
  /** Its own connection, so that a decision's reply never waits behind pages of the journal. */
  private readonly journalClient: Redis | Cluster;
  private readonly clock: RedisClock;
  private readonly byName = new Map<string, Shard>();

  constructor(private readonly options: RedisEngineOptions) {
    this.shards = options.address.mode === 'cluster' ? CLUSTER_SHARDS : SINGLE_SHARD;
    this.client = createClient(options.address, options.timeoutMs);
    this.journalClient = createClient(options.address, options.timeoutMs);
    this.clock = new RedisClock(options.fixedNowMs);
    for (const name of this.shards) {
      const scripts = new ShardScripts(this.client, options.namespace, name, options.fixedNowMs);
      const lane = new Lane(scripts, this.clock, options);
      const batcher = new Batcher(lane, this.clock, options);
      this.byName.set(name, { scripts, lane, batcher, sweepCursor: 0, pageEntries: 8 });
    }
  }

  /** Rejects, with the last reason, unless Redis can run Weir's scripts within ten seconds. */
  async connect(): Promise<void> {
    await Promise.all([connect(this.client), connect(this.journalClient)]);
    this.client.on('error', this.options.onTrouble);
    this.client.on('ready', () => this.options.onTrouble(undefined));
    await this.status(this.shards[0]!);
  }

  unsafeEvictionPolicies(): Promise<string[]> {
    return evictionPolicies(this.client);
  }

  shardOf(tenantId: string): string {
    return shardOf(tenantId, this.shards);
  }

  nowMs(): number {
    return this.clock.nowMs();
  }

  run(shard: string, request: Request): Promise<Result> {
    return this.shard(shard).batcher.run(request);
  }

  isAnswering(shard: string): boolean {
    return this.shard(shard).lane.doubt === undefined;
  }

  async status(shard: string): Promise<ShardStatus> {
    const sentAt = performance.now();
    const [nowMs, trusted, epoch, seq, fence, offset, backlogBytes] =
      await this.shard(shard).scripts.run<StatusReply>('status');
    this.clock.observe(nowMs, sentAt);
    const ready = trusted === 1;
    return { nowMs, ready, epoch, seq, offset, backlogBytes, fence: fence < 0 ? undefined : fence };
  }

  async openHolds(tenantId: string): Promise<OpenHold[]> {
    const { scripts } = this.shard(this.shardOf(tenantId));
    const rows = await scripts.run<[number, Buffer, ...(Buffer | number)[]][]>(
      'openHolds',
      tenantId,
    );
    return rows.map(([expiresAtMs, keyId, ...pairs]) => {
      const cost: OpenHold['cost'] = {};
      for (let at = 0; at < pairs.length; at += 2) cost[String(pairs[at])] = Number(pairs[at + 1]);
      return { keyId: keyId.toString() || null, cost, expiresAtMs };
    });
  }

  async raiseFence(shard: string, changes: Change[]): Promise<number> {
    const { scripts } = this.shard(shard);
    const waiting = changes.map((change) => ({
      ...change,
      touched: JSON.stringify(change.touched),
    }));
    let fence: number;
    do {
      let size = 0;
      const cut = waiting.findIndex(
        ({ adjustments }) => (size += adjustments.length + 1) > ADJUSTMENTS_PER_CALL,
      );
      const part = waiting.splice(0, cut < 0 ? waiting.length : cut + 1);
      fence = await scripts.run<number>('fence', JSON.stringify(part));
    } while (waiting.length > 0);
    return fence;
  }

  async readJournal(name: string, { epoch, seq }: JournalPosition): Promise<JournalEntry[]> {
    const shard = this.shard(name);
    const range = [shard.scripts.journalKey, `(${epoch}-${seq}`, '+'] as const;
    const page = await this.journalClient.xrangeBuffer(...range, 'COUNT', shard.pageEntries);
    const entries = page.map(PackedEntry.fromStream);
    if (entries.length > 0) {
      const entryBytes = Math.max(...entries.map(({ bytes }) => bytes));
      shard.pageEntries = Math.min(MAX_PAGE_ENTRIES, Math.ceil(JOURNAL_PAGE_BYTES / entryBytes));
    }
    return entries;
  }

  async trimJournal(shard: string, through: JournalPosition & { offset: number }): Promise<void> {
    await this.shard(shard).scripts.run('trim', through.epoch, through.seq, through.offset);
  }

  keptEntries(shard: string): readonly JournalEntry[] {
    return this.shard(shard).lane.kept;
  }

  forgetKept(shard: string, isSafe: (entry: JournalEntry) => boolean): void {
    const { lane } = this.shard(shard);
    lane.kept = lane.kept.filter((entry) => !isSafe(entry));
  }

  async seal(shard: string, epoch: number): Promise<void> {
    await this.shard(shard).scripts.run('recover', 'seal', epoch);
  }

  async restore(shard: string, epoch: number, adjustments: Adjustment[]): Promise<void> {
    for (let first = 0; first < adjustments.length; first += ADJUSTMENTS_PER_CALL) {
      const part = JSON.stringify(adjustments.slice(first, first + ADJUSTMENTS_PER_CALL));
      await this.shard(shard).scripts.run('recover', 'restore', epoch, part);
    }
  }

  async open(shard: string, epoch: number, fence: number): Promise<void> {
    await this.shard(shard).scripts.run('recover', 'open', epoch, fence);
  }

  async sweep(name: string): Promise<boolean> {
    const shard = this.shard(name);
    const [cursor, more] = await shard.scripts.run<[number, number]>('sweep', shard.sweepCursor);
    shard.sweepCursor = cursor;
    return more === 1;
  }

  async close(): Promise<void> {
    for (const { lane } of this.byName.values()) lane.close();
    this.client.disconnect();
    this.journalClient.disconnect();
  }

  private shard(name: string): Shard {
    return this.byName.get(name)!;
  }
}
