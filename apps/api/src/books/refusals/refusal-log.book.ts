import type { RefusedCall } from '@weir/contracts';
import { type CallFacts, fingerprintOf, type Refusal } from '@weir/engine';
import { hash } from 'node:crypto';
import type { ClientBase } from 'pg';
import { rowSender } from '../../platform/postgres/insert-rows';
import type { Book } from '../../sync/book';
import { labelsText } from '../labels/label-sets';
import {
  DIMENSION_COLUMNS,
  DIMENSION_FIELDS,
  type Dimensions,
  dimensionsOf,
  isFromStranger,
  SENT_DIMENSIONS,
} from '../usage/dimensions';

/** Of one second, one write takes this many items of every tenant, and more while there is room. */
const ASSURED_ITEMS = 20;
const MAX_ITEMS_OF_TENANT = 1000;
const MAX_ITEMS = 2000;

export interface RefusalDetails extends Pick<
  RefusedCall,
  'cost' | 'retryAfterMs' | 'limit' | 'degraded'
> {
  atMs: number;
}

interface Item extends Dimensions {
  second: number;
  digest: string;
  labels: string;
  details: string;
  count: number;
}

const insertItems = rowSender<Item>(
  [...DIMENSION_FIELDS, 'second', 'digest', 'labels', 'details', 'count'],
  (sent) => `
    INSERT INTO refusal_log AS kept (${DIMENSION_COLUMNS}, second, digest, labels, details, count)
    SELECT ${SENT_DIMENSIONS}, to_timestamp(second::int8), digest, labels::jsonb, details::json, count::int8
    FROM ${sent}
    ON CONFLICT (tenant_id, second, digest) DO UPDATE SET count = kept.count + excluded.count`,
);

/** Records, by tenant, the last Unix second of which the log has dropped items. */
export async function noteGaps(client: ClientBase, gaps: Map<string, number>): Promise<void> {
  if (gaps.size === 0) return;
  await client.query(
    `INSERT INTO refusal_log_gaps AS kept (tenant_id, second)
     SELECT id, to_timestamp(second) FROM unnest($1::text[], $2::float8[]) AS g (id, second) ORDER BY id
     ON CONFLICT (tenant_id) DO UPDATE SET second = excluded.second WHERE kept.second < excluded.second`,
    [[...gaps.keys()], [...gaps.values()]],
  );
}

function detailsOf(facts: CallFacts, refusal: Refusal | undefined): RefusalDetails {
  return {
    atMs: facts.atMs,
    cost: Object.fromEntries(facts.cost),
    retryAfterMs: refusal?.retryAfterMs ?? null,
    limit: refusal?.limit() ?? null,
    degraded: facts.degraded || undefined,
  };
}

/** Refused calls, and those that a shadow limit would have refused. */
export class RefusalLogBook implements Book {
  private readonly items = new Map<string, Item>();
  private readonly taken = new Map<string | number, number>();
  private readonly gaps = new Map<string, number>();

  add(facts: CallFacts): void {
    if (!facts.isCall) return;
    if (facts.code !== 'ok') this.addItem(facts, dimensionsOf(facts), facts.refusal);
    for (const shadow of facts.shadowRefusals)
      this.addItem(facts, dimensionsOf(facts, shadow), shadow);
  }

  async write(client: ClientBase): Promise<void> {
    await insertItems(client, [...this.items.values()]);
    await noteGaps(client, this.gaps);
  }

  private addItem(facts: CallFacts, dimensions: Dimensions, refusal: Refusal | undefined): void {
    const second = Math.floor(facts.atMs / 1000);
    const labels = labelsText(facts.labels) || '{}';
    const likeness = `${second} ${Object.values(dimensions).join()} ${fingerprintOf(facts.cost)} ${labels}`;
    const item = this.items.get(likeness);
    if (item) {
      item.count += facts.count;
    } else if (this.takeRoom(facts, second)) {
      const digest = hash('sha256', likeness, 'base64').slice(0, 22);
      const details = JSON.stringify(detailsOf(facts, refusal));
      this.items.set(likeness, {
        ...dimensions,
        second,
        digest,
        labels,
        details,
        count: facts.count,
      });
    } else {
      this.gaps.set(facts.tenantId, Math.max(second, this.gaps.get(facts.tenantId) ?? 0));
    }
  }

  /** Strangers have a share of their own, and only what is assured. */
  private takeRoom(facts: CallFacts, second: number): boolean {
    const isStranger = isFromStranger(facts);
    const share = `${second} ${facts.tenantId} ${isStranger}`;
    const [own, all] = [this.taken.get(share) ?? 0, this.taken.get(second) ?? 0];
    const hasMore = !isStranger && own < MAX_ITEMS_OF_TENANT && all < MAX_ITEMS;
    if (own >= ASSURED_ITEMS && !hasMore) return false;
    this.taken.set(share, own + 1).set(second, all + 1);
    return true;
  }
}
