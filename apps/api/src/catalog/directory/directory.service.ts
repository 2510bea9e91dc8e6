import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Pricer, type Pricing } from '@weir/contracts';
import type { Touch } from '@weir/engine';
import { Jobs } from '../../platform/jobs/jobs';
import { coalesced, succeedsWithin } from '../../platform/jobs/waiting';
import { Log } from '../../platform/log';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { SettledTime } from '../../platform/time/settled-time';
import { readChangesSince } from '../changes/change-log';
import {
  type Found,
  lookupQuery,
  type PriceListRow,
  pricesName,
  type Reference,
} from '../owners/lookup-query';
import { type CachedToken, DirectoryCache } from './directory-cache';
import { LookupQueue } from './lookup-queue';

const POLL_MS = 500;
const RECENT_CHANGES = 1000;
/** How long a change waits for Redis before it is answered 202. */
const FENCE_PATIENCE_MS = 1500;

/** What decisions need from Postgres, cached and right as of one revision. */
@Injectable()
export class Directory implements OnApplicationBootstrap {
  readonly cache = new DirectoryCache();
  revision = 0;
  /** Brings committed changes to the engine. The ledger, which is a layer above, sets it. */
  raiseFence!: () => Promise<void>;
  /** Reads the changes that have been committed. */
  readonly sync = coalesced(() => this.readChanges());
  private recent: Touch[] = [];
  /** Apart, so that batches of unknown keys do not delay single calls. */
  private readonly singles = new LookupQueue((references) => this.fetch(references));
  private readonly batches = new LookupQueue((references) => this.fetch(references));

  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
    private readonly log: Log,
    private readonly time: SettledTime,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { revision } = await this.database.prisma.installation.findFirstOrThrow();
    this.revision = Number(revision);
    this.jobs.repeat('Reading changes', POLL_MS, this.sync);
  }

  /** Makes every process obey what has been committed, and tells whether it could. */
  async obeyChanges(): Promise<boolean> {
    const patienceMs = Math.max(FENCE_PATIENCE_MS, this.settings.env.WEIR_REDIS_TIMEOUT_MS);
    const raised = await succeedsWithin(patienceMs, this.raiseFence());
    // Without the fence, this process at least obeys at once.
    if (!raised) await succeedsWithin(patienceMs, this.sync());
    return raised;
  }

  /** Fills misses in the cache. Rejects if they cannot be looked up now. */
  load(references: Reference[]): Promise<void> {
    return (references.length > 1 ? this.batches : this.singles).add(references);
  }

  /** Null if there is no such token. Rejects if that cannot be told now. */
  async token(sha256: string): Promise<CachedToken | null> {
    for (;;) {
      const token = this.cache.token(sha256);
      if (token !== undefined) return token;
      await this.load([{ kind: 'token', value: sha256 }]);
    }
  }

  /** Reaches the engine's fence: by the changes that it sent, else by Postgres's. */
  async catchUp(fence: number, changes: Touch[]): Promise<void> {
    this.advance(changes);
    if (this.revision < fence) await this.sync();
  }

  private advance(changes: Touch[]): void {
    for (const { revision, touched } of changes) {
      if (revision !== this.revision + 1) continue;
      for (const id of touched) this.cache.evict(id);
      this.revision = revision;
      if (this.recent.push({ revision, touched }) > RECENT_CHANGES) this.recent.shift();
    }
  }

  private async readChanges(): Promise<void> {
    const { revision, changes } = await readChangesSince(
      this.database.pools.lookups,
      this.revision,
    );
    if (changes?.length === 0) return;
    // First the fence: two processes must not take turns at one bucket with old and new sizes.
    await succeedsWithin(this.settings.env.WEIR_REDIS_TIMEOUT_MS, this.raiseFence());
    if (changes) return this.advance(changes);
    this.cache.clear();
    this.recent = [];
    this.revision = revision;
  }

  private async fetch(references: Reference[]): Promise<void> {
    const query = lookupQuery(references, this.time.nowMs());
    const { rows } = await this.database.pools.lookups
      .query<Found>(query)
      .catch((error: unknown) => {
        this.log.failed('Looking up keys', error);
        throw error;
      });
    const found = rows[0]!;
    this.log.working('Looking up keys');
    const asked = references.filter(({ kind }) => kind === 'prices').map(({ value }) => value);
    const prices = await this.fetchPrices([...asked, ...found.priceLists.map(pricesName)]);
    if (found.revision > this.revision) await this.sync();

    const since = this.recent.filter(({ revision }) => revision > found.revision);
    if (since.length !== this.revision - found.revision) return;
    const touched = new Set(since.flatMap((change) => change.touched));
    this.cache.store(references, { ...found, prices }, touched);
  }

  /** Caches these versions of price lists, and answers the names of those that exist. */
  private async fetchPrices(names: string[]): Promise<Set<string>> {
    const { priceVersions } = this.cache;
    const existing = new Set<string>();
    for (const name of new Set(names)) {
      if (!priceVersions.has(name)) {
        const { rows } = await this.database.pools.lookups.query<PriceListRow & Pricing>(
          `SELECT price_list_id AS id, version, meter, prices FROM price_list_versions
           WHERE price_list_id = $1 AND version = $2`,
          name.split(' '),
        );
        if (!rows[0]) continue;
        const { id, version } = rows[0];
        priceVersions.set(name, { id, version, pricer: new Pricer(rows[0]) });
      }
      existing.add(name);
    }
    return existing;
  }
}
