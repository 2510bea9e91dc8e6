import { Injectable } from '@nestjs/common';
import {
  ACTION_PHRASES,
  type AuditEvent,
  type Page,
  type QueryOf,
  type Routes,
} from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { pageThatFits } from '../../platform/http/page-bytes';
import { containing, likeLiteral, numberCursor, toPage } from '../../platform/http/paging';
import { Database } from '../../platform/postgres/database';
import type { AuditEvent as AuditEventRow, Prisma } from '../../platform/prisma/client';

function showEvent(row: AuditEventRow, tenantName: string | undefined): AuditEvent {
  return {
    id: row.id,
    action: row.action,
    actor: {
      type: row.actorType as AuditEvent['actor']['type'],
      id: row.actorId,
      name: row.actorName,
    },
    resourceId: row.resourceId,
    resourceName: row.resourceName,
    tenantId: row.tenantId,
    tenantName,
    before: row.before as AuditEvent['before'],
    after: row.after as AuditEvent['after'],
    createdAt: row.createdAt.toISOString(),
  };
}

/** Also finds an action by its words: "Access token revoked" is `access_token.revoked`. */
function matching(q: string = ''): Prisma.AuditEventWhereInput[] | undefined {
  const literal = containing(q, 'actorName', 'actorId', 'resourceName', 'resourceId');
  const anySeparator = q.trim().split(/\s+/).map(likeLiteral).join('_');
  const phrased = Object.keys(ACTION_PHRASES).filter((action) =>
    ACTION_PHRASES[action]!.toLowerCase().includes(q.trim().toLowerCase()),
  );
  return (
    literal && [
      ...literal,
      { action: { contains: anySeparator, mode: 'insensitive' } },
      { action: { in: phrased } },
    ]
  );
}

@Injectable()
export class Audit {
  constructor(private readonly database: Database) {}

  async list(caller: Caller, query: QueryOf<Routes['listAuditEvents']>): Promise<Page<AuditEvent>> {
    const { prisma } = this.database;
    const { items: rows, nextCursor } = await pageThatFits(
      prisma,
      'audit_events',
      query,
      (query) => this.find(caller, query),
      (rows) => prisma.auditEvent.findMany(rows),
    );
    const tenants = await prisma.tenant.findMany({
      where: { id: { in: rows.flatMap(({ tenantId }) => tenantId ?? []) } },
      select: { id: true, name: true },
    });
    const names = new Map<string | null, string>(tenants.map(({ id, name }) => [id, name]));
    return { items: rows.map((row) => showEvent(row, names.get(row.tenantId))), nextCursor };
  }

  private async find(
    caller: Caller,
    query: QueryOf<Routes['listAuditEvents']>,
  ): Promise<Page<{ id: string }>> {
    const { from, to } = query;
    const rows = await this.database.prisma.auditEvent.findMany({
      select: { id: true, position: true },
      where: {
        tenantId: tenantScope(caller, query.tenantId),
        resourceId: query.resourceId,
        createdAt: { gte: from && new Date(from), lt: to && new Date(to) },
        position: { lt: numberCursor(query) },
        OR: matching(query.q),
      },
      orderBy: { position: 'desc' },
      take: query.pageSize + 1,
    });
    return toPage(
      rows,
      query,
      (row) => row,
      ({ position }) => String(position),
    );
  }
}
