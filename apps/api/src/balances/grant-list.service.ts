import { Injectable } from '@nestjs/common';
import type { Grant, Labels, OwnerKind, Page, QueryOf, Routes } from '@weir/contracts';
import type { Caller } from '../access/caller';
import { containing, numberCursor, toPage } from '../platform/http/paging';
import { ProblemError } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import type { Grant as GrantRow, Prisma } from '../platform/prisma/client';
import { Clock } from '../platform/time/clock';
import { Ledger } from '../sync/ledger.service';
import { findOwner } from './owner-limit';
import { totalsOf } from './totals';

export type GrantQuery = QueryOf<Routes['listKeyGrants']>;

function byLife(live: boolean | undefined, now: Date): Prisma.GrantWhereInput | undefined {
  if (live === undefined) return undefined;
  if (live) return { expiresAt: { gt: now }, voidedAt: null };
  return { OR: [{ expiresAt: null }, { expiresAt: { lte: now } }, { voidedAt: { not: null } }] };
}

function showGrant(row: GrantRow, remaining: number = 0): Grant {
  return {
    id: row.id,
    limitName: row.limitName,
    amount: Number(row.amount),
    labels: (row.labels as Labels | null) ?? undefined,
    ...(row.expiresAt && { expiresAt: row.expiresAt.toISOString(), remaining }),
    meter: row.balanceId?.split(':')[1],
    reason: row.reason ?? undefined,
    voidedAt: row.voidedAt?.toISOString(),
    voided: row.voidedAt && row.withdrawn !== null ? Number(row.withdrawn) : undefined,
    idempotencyKey: row.idempotencyKey,
    createdAt: row.createdAt.toISOString(),
  };
}

@Injectable()
export class GrantList {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  /** Newest first. */
  async of(caller: Caller, kind: OwnerKind, id: string, query: GrantQuery): Promise<Page<Grant>> {
    const { prisma } = this.database;
    const now = this.clock.now();
    const { tenant } = await findOwner(prisma, caller, kind, id, now.getTime());
    const rows = await prisma.grant.findMany({
      where: {
        ownerId: id,
        limitName: query.limitName,
        position: { lt: numberCursor(query) },
        AND: byLife(query.live, now),
        OR: containing(query.q, 'id', 'idempotencyKey', 'limitName', 'reason'),
      },
      orderBy: { position: 'desc' },
      take: query.pageSize + 1,
    });
    const live = rows.filter(
      ({ expiresAt, voidedAt }) => expiresAt && expiresAt > now && !voidedAt,
    );
    const remainders = await this.remaindersOf(tenant.id, live, now);
    const show = (row: GrantRow): Grant => showGrant(row, remainders.get(row));
    return toPage(rows, query, show, ({ position }) => String(position));
  }

  private async remaindersOf(
    tenantId: string,
    live: GrantRow[],
    now: Date,
  ): Promise<Map<GrantRow, number>> {
    if (live.length === 0) return new Map();
    if (!(await this.ledger.isCaughtUp(tenantId))) {
      const detail = 'What the grants have paid is not all known yet. Try again shortly.';
      throw new ProblemError('unavailable', detail);
    }
    const balances = live.map(({ ownerId, balanceId }) => ({
      tenantId,
      ownerId,
      balanceId: balanceId!,
    }));
    const totalOf = await totalsOf(this.database.prisma, balances, now.getTime());
    return new Map(
      live.map((row) => {
        const { used, granted } = totalOf(row.balanceId!, row.expiresAt!.getTime());
        return [row, Math.max(0, Number(row.amount) + granted - used)];
      }),
    );
  }
}
