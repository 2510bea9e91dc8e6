import type { Prices } from '@weir/engine';
import { LRUCache } from 'lru-cache';
import { IMPORTED_SECRETS } from '../changes/change-log';
import {
  type Found,
  type KeyRow,
  type PlanRow,
  pricesName,
  type Reference,
  type TenantRow,
  type TokenRow,
} from '../owners/lookup-query';
import { Owners } from '../owners/owners';
import type { OwnerPlans } from '../owners/past-limits';
import { type Evictable, isFresh, type Subject } from '../owners/subject';
import { bytesOfKey, bytesOfPlan } from './row-sizes';

type Cached<Row> = Row & Evictable & { subject?: Subject; freshAt?: number };
export type CachedToken = TokenRow & Evictable;

const MAX_KEYS = 250_000;
const MAX_KEY_BYTES = 192 * 2 ** 20;
const MAX_PLAN_BYTES = 96 * 2 ** 20;
const MAX_OTHERS = 50_000;
const MAX_CACHED_PRICES = 300_000;
const RECENCY_SAMPLE = 17;

function secretsOf({ sha256, earlierSecrets }: KeyRow): string[] {
  return [...(sha256 ? [sha256] : []), ...Object.keys(earlierSecrets ?? {})];
}

const sizeOf = ({ pricer }: Prices): number => pricer.prices.length + 1;

function partsOf(row: Evictable, { plan, nextPlan }: OwnerPlans): Evictable[] {
  return [row, plan, nextPlan].filter((part) => part !== undefined) as Evictable[];
}

/**
 * Keys, tenants, plans, price lists and access tokens, bounded by size and never by age. A read gives undefined
 * for a miss, and null for what is known not to exist.
 */
export class DirectoryCache {
  /** Counts up, so that while it stands still nothing need be checked for freshness. */
  evictions = 0;
  /** Is evicted when something unknown may have become known. */
  unknownMark: Evictable = {};
  private readonly dispose = (entry: Evictable): void => {
    entry.evicted = true;
    this.evictions += 1;
  };
  private reads = 0;
  private readonly unknown = new LRUCache<string, true>({ max: MAX_OTHERS });
  private readonly keys = new LRUCache<string, Cached<KeyRow>>({
    max: MAX_KEYS,
    maxSize: MAX_KEY_BYTES,
    sizeCalculation: bytesOfKey,
    onInsert: (key) => key.deleted && this.deletedKeys.add(key),
    dispose: (key) => {
      this.dispose(key);
      this.deletedKeys.delete(key);
      for (const sha256 of secretsOf(key)) this.keysBySecret.delete(sha256);
    },
  });
  private readonly deletedKeys = new Set<KeyRow>();
  private readonly keysBySecret = new Map<string, Cached<KeyRow>>();
  private readonly tenants = new LRUCache<string, Cached<TenantRow>>({
    max: MAX_OTHERS,
    dispose: this.dispose,
  });
  private readonly plans = new LRUCache<string, Cached<PlanRow>>({
    max: MAX_OTHERS,
    maxSize: MAX_PLAN_BYTES,
    sizeCalculation: bytesOfPlan,
    dispose: (plan) => {
      this.dispose(plan);
      this.droppedPlanBytes += bytesOfPlan(plan);
      if (this.droppedPlanBytes > MAX_PLAN_BYTES / 2) this.forgetStaleSubjects();
    },
  });
  private droppedPlanBytes = 0;
  private readonly priceLists = new LRUCache<string, Prices & Evictable>({
    maxSize: MAX_CACHED_PRICES,
    sizeCalculation: sizeOf,
    dispose: this.dispose,
  });
  /** By `pricesName`. A version never changes, and outlives an edit for the sake of settlements. */
  readonly priceVersions = new LRUCache<string, Prices>({
    maxSize: MAX_CACHED_PRICES,
    sizeCalculation: sizeOf,
  });
  private readonly tokens = new LRUCache<string, CachedToken>({
    max: MAX_OTHERS,
    dispose: this.dispose,
  });
  private readonly owners = new Owners();

  token(sha256: string): CachedToken | null | undefined {
    return this.tokens.get(sha256) ?? this.absence({ kind: 'token', value: sha256 });
  }

  prices(reference: Reference): Prices | null | undefined {
    return this.priceVersions.get(reference.value) ?? this.absence(reference);
  }

  subject(reference: Reference): Subject | null | undefined {
    const { kind, value } = reference;
    if (kind === 'tenant') return this.tenantSubject(value) ?? this.absence(reference);

    const key = kind === 'secret' ? this.keysBySecret.get(value) : this.keys.get(value);
    if (!key) return this.absence(reference);
    // Recency is sampled: keeping it exactly costs more than the rest of the read.
    if (++this.reads % RECENCY_SAMPLE === 0) this.keys.get(key.id);
    return key.subject && key.freshAt === this.evictions ? key.subject : this.keySubject(key);
  }

  /** Whether the subject was found by a secret that was replaced, and whose grace is over. */
  isRetired({ value }: Reference, { key }: Subject, nowMs: number): boolean {
    return (key?.earlierSecrets?.[value] ?? Infinity) <= nowMs;
  }

  /** Keeps what a lookup found, except what has been `touched` since it was read. */
  store(
    references: Reference[],
    found: Found & { prices: Set<string> },
    touched: Set<string>,
  ): void {
    const keep = <Row extends { id: string }>(
      cache: LRUCache<string, Row>,
      id: string,
      row: Row,
    ): void => {
      if (!touched.has(row.id) && !cache.has(id)) cache.set(id, row);
    };
    for (const plan of found.plans) keep(this.plans, plan.id, plan);
    for (const list of found.priceLists) {
      const prices = this.priceVersions.get(pricesName(list));
      if (prices) keep(this.priceLists, list.id, { ...prices });
    }
    for (const tenant of found.tenants) keep(this.tenants, tenant.id, tenant);
    for (const token of found.tokens) keep(this.tokens, token.sha256, token);
    const existing = new Set([
      ...found.tenants.map(({ id }) => id),
      ...found.tokens.map(({ sha256 }) => sha256),
    ]);
    for (const key of found.keys) {
      existing.add(key.id);
      if (key.deleted && touched.has(IMPORTED_SECRETS)) continue;
      keep(this.keys, key.id, key);
      // A key that was cached already learns of the dead secrets that this lookup asked for.
      const cached = touched.has(key.id) ? undefined : this.keys.peek(key.id);
      if (cached && key.earlierSecrets) {
        cached.earlierSecrets = { ...key.earlierSecrets, ...cached.earlierSecrets };
      }
      for (const sha256 of secretsOf(key)) existing.add(sha256);
      if (cached) for (const sha256 of secretsOf(cached)) this.keysBySecret.set(sha256, cached);
    }
    if (touched.has(IMPORTED_SECRETS)) return;
    for (const { kind, value } of references) {
      if (!existing.has(value) && !found.prices.has(value))
        this.unknown.set(`${kind} ${value}`, true);
    }
  }

  evict(id: string): void {
    if (id === IMPORTED_SECRETS) {
      // An import may have given a deleted key's secret to a new key.
      for (const key of [...this.deletedKeys]) this.keys.delete(key.id);
      return this.forgetUnknown();
    }
    for (const cache of [this.keys, this.tenants, this.plans, this.priceLists]) {
      if (cache.delete(id)) return;
    }
    const token = id.startsWith('tok_') ? this.tokens.find((token) => token.id === id) : undefined;
    if (token) this.tokens.delete(token.sha256);
  }

  clear(): void {
    for (const cache of [this.keys, this.tenants, this.plans, this.tokens]) cache.clear();
    for (const cache of [this.priceLists, this.priceVersions]) cache.clear();
    this.forgetUnknown();
  }

  /** An idle key would otherwise keep its plan as it was, however often that is edited. */
  private forgetStaleSubjects(): void {
    this.droppedPlanBytes = 0;
    for (const key of this.keys.values()) {
      if (key.subject && !isFresh(key.subject.parts)) key.subject = undefined;
    }
  }

  private forgetUnknown(): void {
    this.unknown.clear();
    this.dispose(this.unknownMark);
    this.unknownMark = {};
  }

  private absence({ kind, value }: Reference): null | undefined {
    return this.unknown.get(`${kind} ${value}`) ? null : undefined;
  }

  /** Undefined if one is not cached. */
  private plansOf({ planId, nextPlanId }: KeyRow | TenantRow): OwnerPlans | undefined {
    const plan = planId === null ? undefined : this.plans.get(planId);
    const nextPlan = nextPlanId === null ? undefined : this.plans.get(nextPlanId);
    return (planId && !plan) || (nextPlanId && !nextPlan) ? undefined : { plan, nextPlan };
  }

  private tenantSubject(id: string): Subject | undefined {
    const tenant = this.tenants.get(id);
    if (!tenant) return undefined;
    if (tenant.subject && isFresh(tenant.subject.parts)) return tenant.subject;

    const plans = this.plansOf(tenant);
    if (!plans) return undefined;
    const parts = partsOf(tenant, plans);
    const [prices, nextPrices] = [plans.plan, plans.nextPlan].map((plan) => {
      const listId = tenant.priceListId ?? plan?.priceListId;
      const list = listId ? this.priceLists.get(listId) : undefined;
      if (listId) parts.push(list ?? { evicted: true });
      return list;
    });
    if (!isFresh(parts)) return undefined;
    const tenantOwner = this.owners.of(tenant, plans, tenant);
    return (tenant.subject = {
      key: undefined,
      keyOwner: undefined,
      tenant,
      tenantOwner,
      tenantPlans: plans,
      prices,
      nextPrices,
      parts,
    });
  }

  private keySubject(key: Cached<KeyRow>): Subject | undefined {
    key.freshAt = this.evictions;
    if (key.subject && isFresh(key.subject.parts)) return key.subject;

    key.subject = undefined;
    const above = this.tenantSubject(key.tenantId);
    const plans = this.plansOf(key);
    if (!above || !plans) return undefined;
    const { tenant } = above;
    const keyOwner = this.owners.of(key, plans, tenant);
    const parts = above.parts.concat(partsOf(key, plans));
    return (key.subject = { ...above, key, keyOwner, parts });
  }
}
