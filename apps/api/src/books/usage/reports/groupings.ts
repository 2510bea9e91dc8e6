import type { FixedDimension, UsageQuery } from '@weir/contracts';
import { type Sql, sql } from '../../../platform/postgres/sql';
import { IS_CUT } from '../../labels/label-facts.sql';
import type { Level } from '../storage/horizon';

const LABEL_PREFIX = 'label.';

/** Something that a report is grouped by. */
export interface Grouping {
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

const FIXED: Record<FixedDimension, Omit<Grouping, 'title'>> = {
  tenant: { detail: 'tenant', id: sql`tenant_id`, table: sql`tenants` },
  key: { detail: 'key', id: sql`key_id`, table: sql`keys` },
  plan: { detail: 'platform', id: sql`plan_id`, table: sql`plans` },
  limit: { detail: 'platform', id: sql`limit_name` },
  code: { detail: 'platform', id: sql`code` },
};

function groupingOf(title: string): Grouping {
  if (!title.startsWith(LABEL_PREFIX)) return { title, ...FIXED[title as FixedDimension] };
  const label = title.slice(LABEL_PREFIX.length);
  const id = sql`coalesce(labels ->> ${label}::text, CASE WHEN NOT ${IS_CUT} THEN '' END)`;
  return { title, detail: 'platform', id, label };
}

export function groupingsOf({ groupBy }: Pick<UsageQuery, 'groupBy'>): Grouping[] {
  return groupBy?.split(',').map(groupingOf) ?? [];
}

export function isGroupedBy(groupings: Grouping[], ...titles: FixedDimension[]): boolean {
  return groupings.some(({ title }) => titles.includes(title as FixedDimension));
}

export function detailOf(groupings: Grouping[]): Level {
  if (isGroupedBy(groupings, 'key')) return 'key';
  return isGroupedBy(groupings, 'tenant') ? 'tenant' : 'platform';
}

/** Whether a group counts every shadow limit that a call is over, and not the call once. */
export function countsEachLimit(query: UsageQuery): boolean {
  return query.limit !== undefined || isGroupedBy(groupingsOf(query), 'limit', 'code');
}
