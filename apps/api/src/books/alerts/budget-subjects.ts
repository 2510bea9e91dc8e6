import type { BudgetLimit } from '@weir/contracts';
import { NEVER_MS } from '@weir/engine';
import type { ClientBase } from 'pg';
import type { ResolvedBudget } from '../budgets/budget-state';

/** A budget at a moment, in a period that ends at `endMs`. */
type Occasion = ResolvedBudget & { atMs: number; endMs: number };

/** What all of a budget's alerts have in common. */
export interface BudgetSubject {
  alertAt: number[] | undefined;
  /** Where in the audit log the budget was last given a grant or reset, and a grant that expires. */
  corrected: string | null;
  grantedForAWhile: string | null;
  tenantId: string;
  expiresAt: Date | null;
  data: object;
}

interface Row extends Pick<BudgetSubject, 'corrected' | 'grantedForAWhile'> {
  externalId: string | null;
  keyExternalId: string | null;
}

function alertAtOf({ owner, term, atMs }: Occasion): number[] | undefined {
  const { limits } = owner.limits.at(atMs);
  return (limits.find(({ name }) => name === term.name) as BudgetLimit).alertAt;
}

export async function readSubjects(
  client: ClientBase,
  occasions: Occasion[],
): Promise<BudgetSubject[]> {
  if (occasions.length === 0) return [];
  const asked = occasions.map((occasion, place) => ({
    place,
    ownerId: occasion.owner.id,
    tenantId: occasion.owner.tenant.id,
    limitName: occasion.term.name,
    labels: occasion.labels,
    at: new Date(occasion.atMs),
    rearms: alertAtOf(occasion) !== undefined || occasion.endMs === NEVER_MS,
  }));
  const { rows } = await client.query<Row>(
    `SELECT (SELECT external_id FROM tenants WHERE id = "tenantId") AS "externalId",
       (SELECT external_id FROM keys WHERE id = "ownerId") AS "keyExternalId", corrections.*
     FROM json_to_recordset($1::text::json) AS asked (place int, "ownerId" text, "tenantId" text,
       "limitName" text, labels jsonb, at timestamptz, rearms bool),
     LATERAL (
       SELECT max(position)::text AS corrected,
         (max(position) FILTER (WHERE after ->> 'expiresAt' IS NOT NULL))::text AS "grantedForAWhile"
       FROM audit_events
       WHERE rearms AND resource_id = "ownerId" AND created_at <= at
         AND action IN ('key.granted', 'key.reset', 'tenant.granted', 'tenant.reset')
         AND after ->> 'limitName' = "limitName" AND after -> 'labels' IS NOT DISTINCT FROM labels
     ) corrections ORDER BY place`,
    [JSON.stringify(asked)],
  );

  return rows.map(({ externalId, keyExternalId, ...corrections }, place) => {
    const { owner, term, labels, endMs } = occasions[place]!;
    const { key, tenant } = owner;
    const resetsAt = endMs === NEVER_MS ? null : new Date(endMs);
    const data = {
      owner: key ? 'key' : 'tenant',
      tenantId: tenant.id,
      tenantName: tenant.name,
      externalId: externalId ?? undefined,
      keyId: key?.id ?? null,
      keyName: key?.name ?? null,
      keyExternalId: keyExternalId ?? undefined,
      limitName: term.name,
      labels,
      meter: term.meter,
      period: term.period,
      mode: term.mode,
      overflowTo: term.overflowTo ?? undefined,
      resetsAt,
    };
    const alertAt = alertAtOf(occasions[place]!);
    return { ...corrections, alertAt, tenantId: tenant.id, expiresAt: resetsAt, data };
  });
}

/** Leaves out the parts that are not set. */
export function alertId(...parts: (string | number | null | undefined)[]): string {
  return parts.filter((part) => part !== null && part !== undefined).join('/');
}
