import { Injectable } from '@nestjs/common';
import type { AuditEvent, Page, QueryOf, Routes } from '@weir/contracts';
import { type Caller, tenantScope } from '../access/caller';
import { Database } from '../platform/database';
import { containing, numberCursor, toPage } from '../platform/paging';
import type { AuditEvent as AuditEventRow } from '../platform/prisma/client';

function showEvent(row: AuditEventRow): AuditEvent {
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
    before: row.before as AuditEvent['before'],
    after: row.after as AuditEvent['after'],
    createdAt: row.createdAt.toISOString(),
  };
}

@Injectable()
export class Audit {
  constructor(private readonly database: Database) {}

  async list(caller: Caller, query: QueryOf<Routes['listAuditEvents']>): Promise<Page<AuditEvent>> {
    const { from, to } = query;
    const rows = await this.database.prisma.auditEvent.findMany({
      where: {
        tenantId: tenantScope(caller, query.tenantId),
        resourceId: query.resourceId,
        createdAt: { gte: from && new Date(from), lt: to && new Date(to) },
        position: { lt: numberCursor(query) },
        OR: containing(query.q, 'action', 'actorName', 'resourceName', 'resourceId'),
      },
      orderBy: { position: 'desc' },
      take: query.pageSize + 1,
    });
    return toPage(rows, query, showEvent, ({ position }) => String(position));
  }
}
