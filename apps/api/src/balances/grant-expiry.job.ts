import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { enqueue, type Occurrence } from '../books/alerts/outbox';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import { Clock } from '../platform/time/clock';
import { SettledTime } from '../platform/time/settled-time';
import { Ledger } from '../sync/ledger.service';

const GRANTS_PER_STEP = 500;

const EXPIRE = `
  WITH due AS (
    UPDATE grants SET awaits_expiry = false WHERE id IN (
      SELECT id FROM grants WHERE awaits_expiry AND expires_at <= $1::text::timestamptz
      ORDER BY expires_at LIMIT ${GRANTS_PER_STEP} FOR UPDATE SKIP LOCKED)
    RETURNING *
  ), changed AS MATERIALIZED (
    SELECT owner_id, balance_id, sum(granted - used) AS change FROM (
      SELECT owner_id, balance_id, granted, used FROM budget_totals
      WHERE (owner_id, balance_id) IN (SELECT owner_id, balance_id FROM due)
      -- As a filter, since the planner takes this table for empty and would loop over it.
      UNION ALL SELECT owner_id, balance_id, granted, used FROM budget_deltas
      WHERE ((owner_id, balance_id) IN (SELECT owner_id, balance_id FROM due)) IS TRUE
    ) AS parts GROUP BY owner_id, balance_id
  )
  SELECT due.id AS "grantId", CASE WHEN keys.id IS NULL THEN 'tenant' ELSE 'key' END AS owner,
    tenants.id AS "tenantId", tenants.name AS "tenantName", tenants.external_id AS "externalId",
    keys.id AS "keyId", keys.name AS "keyName", keys.external_id AS "keyExternalId",
    limit_name AS "limitName", split_part(balance_id, ':', 2) AS meter, amount::float8,
    greatest(0, amount + coalesce(change, 0))::float8 AS remaining,
    due.expires_at AS "expiresAt", reason, idempotency_key AS "idempotencyKey",
    coalesce(keys.deleted_at, tenants.deleted_at) IS NOT NULL AS "isDeleted"
  FROM due LEFT JOIN changed USING (owner_id, balance_id) LEFT JOIN keys ON keys.id = owner_id
  JOIN tenants ON tenants.id = coalesce(keys.tenant_id, owner_id)`;

interface Expired {
  tenantId: string;
  externalId: string | null;
  keyExternalId: string | null;
  reason: string | null;
  isDeleted: boolean;
}

function occurrencesOf({ isDeleted, ...grant }: Expired): Occurrence[] {
  const data = {
    ...grant,
    externalId: grant.externalId ?? undefined,
    keyExternalId: grant.keyExternalId ?? undefined,
    reason: grant.reason ?? undefined,
  };
  return isDeleted ? [] : [{ type: 'grant.expired', tenantId: grant.tenantId, data }];
}

/** Queues `grant.expired` once for each grant, when all that it paid until then is known. */
@Injectable()
export class GrantExpiryJob implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly time: SettledTime,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Telling of expired grants', 2000, () => this.run());
  }

  async run(): Promise<void> {
    const { prisma } = this.database;
    const settled = new Date(this.time.nowMs());
    const where = { awaitsExpiry: true, expiresAt: { lte: settled } };
    if (!(await prisma.grant.findFirst({ where, select: { id: true } }))) return;
    const through = new Date(Math.min(+settled, +(await this.ledger.catchUp()))).toISOString();
    let count: number;
    do {
      count = await prisma.$transaction(async (tx) => {
        const expired = await tx.$queryRawUnsafe<Expired[]>(EXPIRE, through);
        await enqueue(tx, expired.flatMap(occurrencesOf), this.clock.now());
        return expired.length;
      });
    } while (count === GRANTS_PER_STEP);
  }
}
