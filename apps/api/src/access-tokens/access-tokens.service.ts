import { Injectable } from '@nestjs/common';
import type {
  AccessToken,
  BodyOf,
  GateSettings,
  Page,
  QueryOf,
  ResponseOf,
  Role,
  Routes,
} from '@weir/contracts';
import { type Caller, tenantScope } from '../access/caller';
import { owningTenant, WITH_TENANT } from '../access/ownership';
import { hintOf } from '../access/secret-hint';
import { auditEntry } from '../changes/audit-entry';
import { Changes, type Committed } from '../changes/changes.service';
import { Database, type Transaction } from '../platform/database';
import { newId, newSecret, sha256 } from '../platform/ids';
import { containing, newestFirst, toPage } from '../platform/paging';
import type { Prisma } from '../platform/prisma/client';
import { notFound } from '../platform/problem';

function showToken(
  row: Prisma.AccessTokenGetPayload<{ include: typeof WITH_TENANT }>,
): AccessToken {
  return {
    id: row.id,
    name: row.name,
    role: row.role as Role,
    tenantId: row.tenantId,
    tenantName: row.tenant?.name ?? null,
    gate: row.gate as GateSettings | null,
    hint: row.hint,
    createdAt: row.createdAt.toISOString(),
  };
}

@Injectable()
export class AccessTokens {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
  ) {}

  async list(
    caller: Caller,
    query: QueryOf<Routes['listAccessTokens']>,
  ): Promise<Page<AccessToken>> {
    const rows = await this.database.prisma.accessToken.findMany({
      ...newestFirst(query, {
        tenantId: tenantScope(caller, query.tenantId),
        OR: containing(query.q, 'name', 'id', 'hint'),
      }),
      include: WITH_TENANT,
    });
    return toPage(rows, query, showToken);
  }

  get(caller: Caller, id: string): Promise<AccessToken> {
    return this.find(this.database.prisma, caller, id);
  }

  create(
    caller: Caller,
    { name, role, tenantId, gate }: BodyOf<Routes['createAccessToken']>,
  ): Promise<Committed<ResponseOf<Routes['createAccessToken']>>> {
    return this.changes.commit(caller, async (draft) => {
      const secret = newSecret('wt');
      const row = await draft.tx.accessToken.create({
        data: {
          id: newId('tok'),
          name,
          role,
          tenantId: await owningTenant(draft.tx, caller, tenantId),
          gate: gate ?? undefined,
          sha256: sha256(secret),
          hint: hintOf(secret),
          createdAt: draft.now,
        },
        include: WITH_TENANT,
      });
      const after = showToken(row);
      draft.audit(auditEntry('access_token.created', { after }));
      return { ...after, secret };
    });
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      await draft.tx.accessToken.delete({ where: { id } });
      draft.touch(id);
      draft.audit(auditEntry('access_token.revoked', { before }));
    });
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<AccessToken> {
    const row = await tx.accessToken.findFirst({
      where: { id, tenantId: tenantScope(caller) },
      include: WITH_TENANT,
    });
    if (!row) throw notFound('access token');
    return showToken(row);
  }
}
