import { Injectable } from '@nestjs/common';
import type {
  CreatePortalLink,
  LivePortalLink,
  Page,
  PageQuery,
  PortalLink,
} from '@weir/contracts';
import type { Caller } from '../access/caller';
import { callerIdOf, storedIssuer } from '../access/issuer';
import { plansOpenTo } from '../access/ownership';
import { issuerStands } from '../access/portal-visitor';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { Changes, type Committed } from '../catalog/changes/changes.service';
import { newestFirst, toPage } from '../platform/http/paging';
import { invalidField, notFound } from '../platform/http/problem';
import { newId, newSecret, sha256 } from '../platform/ids';
import { Database, type Transaction } from '../platform/postgres/database';
import type { PortalSession, Tenant } from '../platform/prisma/client';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { keyTermsOf } from './key-terms';

const LINK_MS = 10 * 60_000;

async function findTenant(tx: Transaction, id: string): Promise<Tenant> {
  const tenant = await tx.tenant.findUnique({ where: { id, deletedAt: null } });
  if (!tenant) throw notFound('tenant');
  return tenant;
}

function showLink(row: PortalSession): LivePortalLink {
  return {
    id: row.id,
    opened: row.isOpened,
    makesKeys: row.keyTerms !== null,
    issuerId: callerIdOf(row.issuerId),
    expiresAt: row.expiresAt.toISOString(),
  };
}

async function withdraw(draft: ChangeDraft, tenantId: string, id?: string): Promise<void> {
  const { name } = await findTenant(draft.tx, tenantId);
  const where = { id, tenantId, expiresAt: { gt: draft.now } };
  for (const row of await draft.tx.portalSession.findMany({ where })) {
    draft.audit({
      action: 'portal_link.withdrawn',
      resourceId: row.id,
      resourceName: name,
      tenantId,
      before: showLink(row),
    });
  }
  await draft.tx.portalSession.deleteMany({ where: { id, tenantId } });
}

/** The platform's side of the portal. A link keeps its id when it becomes a session. */
@Injectable()
export class PortalLinks {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** The token follows a `#`, so it reaches no log, and a link's preview does not use it up. */
  create(
    caller: Caller,
    tenantId: string,
    { keys, returnUrl }: CreatePortalLink,
    origin: string,
  ): Promise<Committed<PortalLink>> {
    return this.changes.commit(caller, async (draft) => {
      const { tx, now } = draft;
      const tenant = await findTenant(tx, tenantId);
      if (
        keys?.planId &&
        !(await tx.plan.count({ where: { id: keys.planId, ...plansOpenTo(tenantId) } }))
      ) {
        throw invalidField('keys.planId', "No such plan among the shared and the tenant's own");
      }

      const [id, token] = [newId('por'), newSecret('wpl')];
      const expiresAt = new Date(now.getTime() + LINK_MS).toISOString();
      const keyTerms = keys ? { ...keyTermsOf(keys) } : undefined;
      await tx.portalSession.create({
        data: {
          id,
          sha256: sha256(token),
          tenantId,
          issuerId: storedIssuer(caller, id, this.settings),
          keyTerms,
          returnUrl,
          expiresAt,
        },
      });
      draft.audit({
        action: 'portal_link.created',
        resourceId: id,
        resourceName: tenant.name,
        tenantId,
        after: { ...keyTerms, expiresAt },
      });
      const base = (this.settings.env.WEIR_PUBLIC_URL ?? origin).replace(/\/+$/, '');
      return { id, url: `${base}/portal/#${token}`, expiresAt };
    });
  }

  async list(tenantId: string, query: PageQuery): Promise<Page<LivePortalLink>> {
    const { prisma } = this.database;
    await findTenant(prisma, tenantId);
    const rows = await prisma.portalSession.findMany(
      newestFirst(query, { tenantId, expiresAt: { gt: this.clock.now() } }),
    );
    const { items, nextCursor } = toPage(rows, query, (row) => row);
    const live: LivePortalLink[] = [];
    for (const row of items) {
      if (await issuerStands(prisma, row, this.settings)) live.push(showLink(row));
    }
    return { items: live, nextCursor };
  }

  withdrawAll(caller: Caller, tenantId: string): Promise<Committed<void>> {
    return this.changes.commit(caller, (draft) => withdraw(draft, tenantId));
  }

  withdrawOne(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const row = await draft.tx.portalSession.findUnique({
        where: { id, expiresAt: { gt: draft.now } },
      });
      if (!row) throw notFound('portal link');
      await withdraw(draft, row.tenantId, id);
    });
  }
}
