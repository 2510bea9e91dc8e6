import { Injectable } from '@nestjs/common';
import type { BodyOf, Page, QueryOf, Routes, Tenant } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { requireUsablePlans } from '../../access/ownership';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing } from '../../catalog/changes/edit';
import { onPlans, WITH_PLANS } from '../../catalog/changes/next-plan';
import { storeTakeovers } from '../../catalog/changes/takeovers';
import { exactFirst } from '../../platform/http/paging';
import { alreadyTaken, notFound } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { requireUsablePriceList } from '../price-lists/price-list-store';
import { Ledger } from '../../sync/ledger.service';
import { editedTenantColumns, newTenantColumns, type TenantEdit } from './tenant-columns';
import { removeTenants, revokeKeysOf } from './tenant-removal';
import { showTenant, tenantAudit, type TenantRow } from './tenant.view';

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listTenants']>): Promise<Page<Tenant>> {
    const { planId, priceListId, externalId, status, deleted } = query;
    const now = this.clock.now();
    const { items, nextCursor } = await exactFirst(
      query,
      ['name', 'id', deleted ? 'formerExternalId' : 'externalId'],
      {
        id: tenantScope(caller, query.tenantId),
        ...(deleted
          ? { deletedAt: { not: null }, formerExternalId: externalId }
          : { deletedAt: null, externalId }),
        AND: planId ? onPlans([planId], now) : undefined,
        priceListId,
        status,
      },
      (page) => this.database.prisma.tenant.findMany({ ...page, include: WITH_PLANS }),
    );
    return { items: items.map((row) => showTenant(row, now)), nextCursor };
  }

  async get(caller: Caller, id: string): Promise<Tenant> {
    return showTenant(await this.find(this.database.prisma, caller, id), this.clock.now());
  }

  create(caller: Caller, input: BodyOf<Routes['createTenant']>): Promise<Committed<Tenant>> {
    return this.changes.commit(caller, async (draft) => {
      const id = newId('ten');
      await this.checkReferences(draft.tx, id, input);
      await requireUsablePriceList(draft.tx, caller, input.priceListId, null);
      const row = await draft.tx.tenant.create({
        data: newTenantColumns(id, input, draft.now),
        include: WITH_PLANS,
      });
      const after = showTenant(row, draft.now);
      draft.checkLimits({ resourceId: after.id, tenantId: after.id, after });
      draft.audit(tenantAudit('tenant.created', { after }));
      return after;
    });
  }

  async update(caller: Caller, id: string, request: TenantEdit): Promise<Committed<Tenant>> {
    const { allowDormantCredit = false, ...edit } = request;
    // Credit that was just spent is no longer in use.
    if (edit.limits !== undefined) await this.ledger.isCaughtUp(id);
    return this.changes.commit(caller, async (draft) => {
      draft.allowsDormantCredit = allowDormantCredit;
      await storeTakeovers(draft, 'tenant', { id });
      const current = await this.find(draft.tx, caller, id);
      await this.checkReferences(draft.tx, id, edit);
      await requireUsablePriceList(draft.tx, caller, edit.priceListId, current.priceListId);
      const before = showTenant(current, draft.now);
      const data = editedTenantColumns(current, edit, draft.now);
      draft.confirm();
      if (changesNothing(current, data)) return before;
      const row = await draft.tx.tenant.update({ where: { id }, data, include: WITH_PLANS });
      const after = showTenant(row, draft.now);
      draft.touch(id);
      draft.checkLimits({ resourceId: id, tenantId: id, before, after });
      draft.audit(tenantAudit('tenant.updated', { before, after }));
      return after;
    });
  }

  delete(caller: Caller, id: string, revokeKeys?: boolean): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = showTenant(await this.find(draft.tx, caller, id), draft.now);
      if (revokeKeys) await revokeKeysOf(draft, id);
      await removeTenants(draft, [id]);
      draft.audit(tenantAudit('tenant.deleted', { before }));
    });
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<TenantRow> {
    const row = await tx.tenant.findFirst({
      where: { id: tenantScope(caller, id), deletedAt: null },
      include: WITH_PLANS,
    });
    if (!row) throw notFound('tenant');
    return row;
  }

  private async checkReferences(tx: Transaction, id: string, edit: TenantEdit): Promise<void> {
    await requireUsablePlans(tx, id, edit);
    const { externalId } = edit;
    if (externalId && (await tx.tenant.count({ where: { externalId, id: { not: id } } }))) {
      throw alreadyTaken('externalId', 'Another tenant has this external id');
    }
  }
}
