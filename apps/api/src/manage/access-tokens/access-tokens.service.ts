import { Injectable } from '@nestjs/common';
import type {
  AccessToken,
  BodyOf,
  GateSettings,
  Maker,
  Page,
  QueryOf,
  ResponseOf,
  Role,
  Routes,
} from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { madeBy, makerColumns, withRemovedMakers } from '../../access/makers';
import { owningTenant, WITH_TENANT } from '../../access/ownership';
import { hintOf } from '../../access/secret-hint';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { exactFirst } from '../../platform/http/paging';
import { invalidField, notFound } from '../../platform/http/problem';
import { newId, newSecret, sha256 } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { Prisma } from '../../platform/prisma/client';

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
    createdBy: (row.createdBy as Maker | null) ?? undefined,
    createdAt: row.createdAt.toISOString(),
  };
}

/** A tenant's token decides for that tenant alone, and any other must look absent. */
async function requireKeylessTenant(
  tx: Transaction,
  owner: string | null,
  id: string | undefined,
): Promise<void> {
  if (id === undefined) return;
  const usable =
    (owner ?? id) === id && (await tx.tenant.count({ where: { id, deletedAt: null } }));
  if (!usable)
    throw invalidField(
      'gate.keylessTenantId',
      'No such tenant among those that this token may decide for',
    );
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
    const { prisma } = this.database;
    const { items, nextCursor } = await exactFirst(
      query,
      ['name', 'id', 'hint'],
      { tenantId: tenantScope(caller, query.tenantId), ...madeBy(query.createdBy) },
      (page) => prisma.accessToken.findMany({ ...page, include: WITH_TENANT }),
    );
    return { items: await withRemovedMakers(prisma, items.map(showToken)), nextCursor };
  }

  async get(caller: Caller, id: string): Promise<AccessToken> {
    const { prisma } = this.database;
    return (await withRemovedMakers(prisma, [await this.find(prisma, caller, id)]))[0]!;
  }

  create(
    caller: Caller,
    { name, role, tenantId, gate }: BodyOf<Routes['createAccessToken']>,
  ): Promise<Committed<ResponseOf<Routes['createAccessToken']>>> {
    return this.changes.commit(caller, async (draft) => {
      const owner = await owningTenant(draft.tx, caller, tenantId);
      await requireKeylessTenant(draft.tx, owner, gate?.keylessTenantId);
      const secret = newSecret('wt');
      const row = await draft.tx.accessToken.create({
        data: {
          id: newId('tok'),
          name,
          role,
          tenantId: owner,
          gate: gate ?? undefined,
          sha256: sha256(secret),
          hint: hintOf(secret),
          ...(await makerColumns(draft.tx, caller)),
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
    return this.changes.commit(caller, (draft) => this.deleteIn(draft, caller, id));
  }

  async deleteIn(draft: ChangeDraft, caller: Caller, id: string): Promise<void> {
    const before = await this.find(draft.tx, caller, id);
    await draft.tx.accessToken.delete({ where: { id } });
    draft.touch(id);
    draft.audit(auditEntry('access_token.revoked', { before }));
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
