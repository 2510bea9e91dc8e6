import type { FixedDimension, UsageQuery } from '@weir/contracts';
import { type Sql, sql } from '../../../platform/postgres/sql';
import type { Level } from '../storage/grains';

const LABEL_PREFIX = 'label.';

/** Something that a report is grouped by. */
export interface Dimension {
  /** As `groupBy` has it. */
  title: string;
  /** The stored rows that can tell its groups apart. */
  detail: Level;
  /** A fact's group: '' for none, and null for the overflow of labels. */
  id: Sql;
  /** Where the names of its ids are. Otherwise an id is its own name. */
  table?: Sql;
  label?: string;
}

const FIXED: Record<FixedDimension, Omit<Dimension, 'title'>> = {
  tenant: { detail: 'tenant', id: sql`tenant_id`, table: sql`tenants` },
  key: { detail: 'key', id: sql`key_id`, table: sql`keys` },
  plan: { detail: 'platform', id: sql`plan_id`, table: sql`plans` },
  limit: { detail: 'platform', id: sql`limit_name` },
  code: { detail: 'platform', id: sql`code` },
};

function dimensionOf(title: string): Dimension {
  if (!title.startsWith(LABEL_PREFIX)) return { title, ...FIXED[title as FixedDimension] };
  const label = title.slice(LABEL_PREFIX.length);
  const id = sql`CASE WHEN labels IS NOT NULL THEN coalesce(labels ->> ${label}::text, '') END`;
  return { title, detail: 'platform', id, label };
}

export function dimensionsOf({ groupBy }: Pick<UsageQuery, 'groupBy'>): Dimension[] {
  return groupBy?.split(',').map(dimensionOf) ?? [];
}

export function hasDimension(dimensions: Dimension[], ...titles: FixedDimension[]): boolean {
  return dimensions.some(({ title }) => titles.includes(title as FixedDimension));
}

export function detailOf(dimensions: Dimension[]): Level {
  if (hasDimension(dimensions, 'key')) return 'key';
  return hasDimension(dimensions, 'tenant') ? 'tenant' : 'platform';
}

/** Whether a group counts every shadow limit that a call is over, and not the call once. */
export function countsEachLimit(query: UsageQuery): boolean {
  return query.limit !== undefined || hasDimension(dimensionsOf(query), 'limit', 'code');
}
