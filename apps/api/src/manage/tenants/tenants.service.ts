import { Injectable } from '@nestjs/common';
import type { BodyOf, Page, QueryOf, Routes, Tenant } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { requireUsablePlans } from '../../access/ownership';
import { sharedCalendar } from '../../catalog/calendars';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing } from '../../catalog/changes/edit';
import { onPlans, WITH_PLANS } from '../../catalog/changes/next-plan';
import { storeTakeovers } from '../../catalog/changes/takeovers';
import { lastPlanChangeMs } from '../../catalog/owners/history';
import { ONLY_ID, pageThatFits } from '../../platform/http/page-bytes';
import { exactFirst } from '../../platform/http/paging';
import { alreadyTaken, invalidField, notFound } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { requireUsablePriceList } from '../price-lists/price-list-store';
import { Ledger } from '../../sync/ledger.service';
import { Restarts } from './restarts.job';
import { editedTenantColumns, newTenantColumns, type TenantEdit } from './tenant-columns';
import { removeTenants, revokeKeysOf } from './tenant-removal';
import { showTenant, tenantAudit, type TenantRow } from './tenant.view';

/** Without a change of plan, a restart can only repeat the one that brought the tenant's plan. */
async function checkRestart(tx: Transaction, row: TenantRow, edit: TenantEdit): Promise<void> {
  if (!edit.restartMonth || (edit.planId !== undefined && edit.planId !== row.planId)) return;
  const calendar = sharedCalendar(JSON.stringify(row.calendar));
  if (edit.planId !== undefined && calendar.restartedWith(await lastPlanChangeMs(tx, row))) return;
  throw invalidField('restartMonth', "Needs a planId that is not the tenant's plan already");
}

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly restarts: Restarts,
    private readonly clock: Clock,
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listTenants']>): Promise<Page<Tenant>> {
    const { planId, priceListId, externalId, status, deleted } = query;
    const now = this.clock.now();
    const { prisma } = this.database;
    const { items, nextCursor } = await pageThatFits(
      prisma,
      'tenants',
      query,
      (query) =>
        exactFirst(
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
          (page) => prisma.tenant.findMany({ ...page, ...ONLY_ID }),
        ),
      (rows) => prisma.tenant.findMany({ ...rows, include: WITH_PLANS }),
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
    const committed = await this.changes.commit(caller, async (draft) => {
      draft.allowsDormantCredit = allowDormantCredit;
      await storeTakeovers(draft, 'tenant', { id });
      const current = await this.find(draft.tx, caller, id);
      await this.checkReferences(draft.tx, id, edit);
      await requireUsablePriceList(draft.tx, caller, edit.priceListId, current.priceListId);
      await checkRestart(draft.tx, current, edit);
      const before = showTenant(current, draft.now);
      const data = editedTenantColumns(current, edit, draft.now);
      draft.confirm();
      if (changesNothing(current, data)) return before;
      const row = await draft.tx.tenant.update({ where: { id }, data, include: WITH_PLANS });
      const after = showTenant(row, draft.now);
      draft.touch(id);
      draft.changePlan({
        tenantId: id,
        previousPlanId: before.planId,
        planId: after.planId,
        at: draft.now,
      });
      draft.checkLimits({ resourceId: id, tenantId: id, before, after });
      draft.audit(tenantAudit('tenant.updated', { before, after }));
      return after;
    });
    const mayRestart = edit.restartMonth || edit.nextPlan?.restartMonth;
    // The change stands, and the job does later what fails here.
    if (mayRestart && committed.obeyed) await this.restarts.finish(id).catch(() => {});
    return committed;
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
