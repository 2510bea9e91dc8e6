import type { ChangeDraft } from './change-draft';

const mark = (table: string): string => `
  UPDATE ${table} AS owner SET replaced_links = marked.names FROM (
    SELECT owner.id, ARRAY(
      SELECT own ->> 'name' FROM jsonb_array_elements(owner.limits) AS own
      WHERE own ->> 'kind' = 'budget' AND (own ->> 'name' = ANY(replaced_links)
        OR plans.limits @> jsonb_build_array(jsonb_build_object('overflowTo', own ->> 'name')))
    ) AS names
    FROM ${table} AS owner LEFT JOIN plans ON plans.id = owner.plan_id
    WHERE (owner.id = ANY($1) OR owner.plan_id = ANY($1))
      AND (owner.limits <> '[]' OR replaced_links <> '{}')
  ) AS marked WHERE owner.id = marked.id AND replaced_links <> marked.names
  RETURNING owner.id`;

/**
 * Notes which own budgets replace a link of their plan's chain, for these owners and for those on
 * these plans. The note lasts as long as the budget, and puts it out of force under other plans.
 */
export async function markReplacedLinks(draft: ChangeDraft, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const marked = await draft.tx.$queryRawUnsafe<{ id: string }[]>(
    `WITH of_tenants AS (${mark('tenants')}), of_keys AS (${mark('keys')})
     SELECT id FROM of_tenants UNION ALL SELECT id FROM of_keys`,
    ids,
  );
  for (const { id } of marked) draft.touch(id);
}
