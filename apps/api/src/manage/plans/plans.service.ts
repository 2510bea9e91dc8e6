import { Injectable } from '@nestjs/common';
import type {
  BodyOf,
  Limit,
  Page,
  PageQuery,
  Plan,
  PlanVersion,
  QueryOf,
  Routes,
} from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { owningTenant, plansOpenTo } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing } from '../../catalog/changes/edit';
import { onPlans } from '../../catalog/changes/next-plan';
import { countThatFit, ONLY_ID, pageThatFits } from '../../platform/http/page-bytes';
import { containing, exactFirst, numberCursor, toPage } from '../../platform/http/paging';
import { alreadyTaken, notFound, ProblemError } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { Plan as PlanRow } from '../../platform/prisma/client';
import { sql } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { requireUsablePriceList } from '../price-lists/price-list-store';
import { Ledger } from '../../sync/ledger.service';
import {
  editedPlanColumns,
  keepVersions,
  newPlanColumns,
  releasePlanExternalIds,
} from './plan-columns';
import { removePlans } from './plan-removal';
import { guardAllowedScopes } from './plan-scopes';
import { withUse } from './plan-use';
import { showPlanSettings, showPlanVersion, withoutLabelValues } from './plan.view';

function asSeenBy<Shown extends { limits: Limit[] }>(
  caller: Caller,
  plan: PlanRow,
  shown: Shown,
): Shown {
  return caller.tenantId !== null && plan.tenantId === null ? withoutLabelValues(shown) : shown;
}

@Injectable()
export class Plans {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  /** With a `tenantId`, the plans that this tenant may use. */
  async list(caller: Caller, query: QueryOf<Routes['listPlans']>): Promise<Page<Plan>> {
    const { prisma } = this.database;
    const { items: rows, nextCursor } = await pageThatFits(
      prisma,
      'plans',
      query,
      (query) =>
        exactFirst(
          query,
          ['name', 'id', 'externalId'],
          {
            ...plansOpenTo(tenantScope(caller, query.tenantId)),
            ...(query.shared !== undefined && { tenantId: query.shared ? null : { not: null } }),
            externalId: query.externalId,
            priceListId: query.priceListId,
          },
          (page) => prisma.plan.findMany({ ...page, ...ONLY_ID }),
        ),
      (rows) => prisma.plan.findMany(rows),
    );
    const items = rows.map((row) => asSeenBy(caller, row, showPlanSettings(row)));
    return {
      items: await withUse(prisma, tenantScope(caller), items, this.clock.now()),
      nextCursor,
    };
  }

  async get(caller: Caller, id: string): Promise<Plan> {
    const { prisma } = this.database;
    return this.show(prisma, caller, await this.find(prisma, caller, id));
  }

  async versions(caller: Caller, id: string, query: PageQuery): Promise<Page<PlanVersion>> {
    const { prisma } = this.database;
    const plan = await this.find(prisma, caller, id);
    const before = numberCursor(query);
    const found = await prisma.planVersion.findMany({
      select: { version: true },
      where: {
        planId: id,
        version: { lt: before && Math.min(before, 2 ** 31 - 1) },
        OR: containing(query.q, 'name'),
      },
      orderBy: { version: 'desc' },
      take: query.pageSize + 1,
    });
    const versions = found.map(({ version }) => version);
    const isNamed = sql`item.plan_id = ${id} AND item.version = wanted.name::int`;
    const names = versions.slice(0, query.pageSize).map(String);
    const pageSize = await countThatFit(prisma, 'plan_versions', names, isNamed);
    const { items, nextCursor } = toPage(versions, { pageSize }, (version) => version, String);
    const rows = await prisma.planVersion.findMany({
      where: { planId: id, version: { in: items } },
      orderBy: { version: 'desc' },
    });
    return { items: rows.map((row) => asSeenBy(caller, plan, showPlanVersion(row))), nextCursor };
  }

  create(caller: Caller, input: BodyOf<Routes['createPlan']>): Promise<Committed<Plan>> {
    return this.changes.commit(caller, async (draft) => {
      const tenantId = await owningTenant(draft.tx, caller, input.tenantId);
      guardAllowedScopes(caller, input.allowedScopes, null);
      await requireUsablePriceList(draft.tx, caller, input.priceListId, null);
      await this.claimExternalId(draft.tx, caller, input.externalId, null);
      const row = await draft.tx.plan.create({
        data: newPlanColumns(newId('plan'), { ...input, tenantId }, draft.now),
      });
      const after = showPlanSettings(row);
      await keepVersions(draft.tx, [row]);
      draft.checkLimits({ resourceId: row.id, tenantId: after.tenantId, after });
      draft.audit(auditEntry('plan.created', { after }));
      return { ...after, keyCount: 0, tenantCount: 0 };
    });
  }

  async update(
    caller: Caller,
    id: string,
    request: BodyOf<Routes['updatePlan']>,
  ): Promise<Committed<Plan>> {
    const { allowDormantCredit = false, ...edit } = request;
    // Credit that was just spent is no longer in use.
    if (edit.limits !== undefined) await this.ledger.isCaughtUp();
    return this.changes.commit(caller, async (draft) => {
      draft.allowsDormantCredit = allowDormantCredit;
      const current = await this.findEditable(draft.tx, caller, id);
      const data = editedPlanColumns(current, edit, draft.now);
      guardAllowedScopes(caller, edit.allowedScopes, current.allowedScopes);
      await requireUsablePriceList(draft.tx, caller, edit.priceListId, current.priceListId);
      await this.claimExternalId(draft.tx, caller, edit.externalId, current.externalId);
      draft.confirm();
      if (changesNothing(current, data)) return this.show(draft.tx, caller, current);
      const row = await draft.tx.plan.update({ where: { id }, data });
      await keepVersions(draft.tx, [row]);
      const [before, after] = [showPlanSettings(current), showPlanSettings(row)];
      draft.touch(id);
      draft.checkLimits({ resourceId: id, tenantId: after.tenantId, before, after });
      draft.audit(auditEntry('plan.updated', { before, after }));
      return this.show(draft.tx, caller, row);
    });
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = showPlanSettings(await this.findEditable(draft.tx, caller, id));
      await removePlans(draft, [before]);
      draft.audit(auditEntry('plan.deleted', { before }));
    });
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<PlanRow> {
    const row = await tx.plan.findFirst({ where: { id, ...plansOpenTo(tenantScope(caller)) } });
    if (!row) throw notFound('plan');
    return row;
  }

  /** The plan that a tenant is on, or is due to be on, is its ceiling, even if the plan is private to it. */
  private async findEditable(tx: Transaction, caller: Caller, id: string): Promise<PlanRow> {
    const plan = await this.find(tx, caller, id);
    if (caller.tenantId === null) return plan;
    if (plan.tenantId === null) {
      throw new ProblemError(
        'forbidden',
        'Only an admin of the platform can change a shared plan.',
      );
    }
    const OR = [onPlans([id], this.clock.now()), { nextPlanId: id }];
    if (await tx.tenant.count({ where: { id: caller.tenantId, OR } })) {
      throw new ProblemError(
        'forbidden',
        "This plan sets the tenant's own limits, so only an admin of the platform can change it.",
      );
    }
    return plan;
  }

  private async show(tx: Transaction, caller: Caller, row: PlanRow): Promise<Plan> {
    const settings = asSeenBy(caller, row, showPlanSettings(row));
    return (await withUse(tx, tenantScope(caller), [settings], this.clock.now()))[0]!;
  }

  /** Files name plans by it, so a tenant that could set one could take a file's plan for its own. */
  private async claimExternalId(
    tx: Transaction,
    caller: Caller,
    externalId: string | null | undefined,
    current: string | null,
  ): Promise<void> {
    if (externalId === undefined || externalId === current) return;
    if (caller.tenantId !== null) {
      throw new ProblemError(
        'forbidden',
        "Only an admin of the platform sets a plan's external id.",
      );
    }
    if (externalId === null) return;
    await releasePlanExternalIds(tx, [externalId]);
    if (await tx.plan.count({ where: { externalId } })) {
      throw alreadyTaken('externalId', 'Another plan has this external id');
    }
  }
}
