import { type Limit, effectiveLimits } from '@weir/contracts';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { WITH_PLANS } from '../catalog/changes/next-plan';
import { type KeyRow, WITH_NAMES } from '../manage/keys/key.view';
import type { TenantRow } from '../manage/tenants/tenant.view';
import type { Plan as PlanRow, PriceList as PriceListRow } from '../platform/prisma/client';
import type { Config } from './config';
import { inBatches } from './paced';

function distinct(values: (string | null | undefined)[]): string[] {
  return [...new Set(values)].filter((value) => value != null);
}

/** Rows by `id` and by `externalId`. */
export class Rows<Row extends { id: string; externalId: string | null }> {
  readonly byId = new Map<string, Row>();
  readonly byExternalId = new Map<string, Row>();

  constructor(private readonly find: (where: object) => Promise<Row[]>) {}

  async load(column: 'id' | 'externalId', values: (string | null | undefined)[]): Promise<void> {
    const known = column === 'id' ? this.byId : this.byExternalId;
    const missing = distinct(values).filter((value) => !known.has(value));
    const rows = await inBatches(missing, (batch) =>
      this.find({ [column]: { in: batch }, deletedAt: null }),
    );
    for (const row of rows) {
      this.byId.set(row.id, row);
      if (row.externalId !== null) this.byExternalId.set(row.externalId, row);
    }
  }
}

/** The plans, tenants and keys that an apply bears on, as they stood at one moment. */
export class Inventory {
  readonly priceLists: Rows<PriceListRow>;
  readonly plans: Rows<PlanRow>;
  readonly tenants: Rows<TenantRow>;
  readonly keys: Rows<KeyRow>;
  readonly at: Date;

  constructor({ tx, now }: ChangeDraft) {
    this.at = now;
    this.priceLists = new Rows((where) => tx.priceList.findMany({ where }));
    this.plans = new Rows((where) => tx.plan.findMany({ where }));
    this.tenants = new Rows((where) => tx.tenant.findMany({ where, include: WITH_PLANS }));
    this.keys = new Rows((where) => tx.key.findMany({ where, include: WITH_NAMES }));
  }

  /** Loads what a file has or refers to. */
  async loadFor({ plans, tenants, keys, webhooks }: Config): Promise<void> {
    await this.priceLists.load(
      'externalId',
      [...plans, ...tenants].map(({ priceList }) => priceList),
    );
    await this.plans.load('externalId', [
      ...plans.map(({ externalId }) => externalId),
      ...[...tenants, ...keys].flatMap(({ plan, nextPlan }) => [plan, nextPlan?.plan]),
    ]);
    await this.tenants.load('externalId', [
      ...tenants.map(({ externalId }) => externalId),
      ...[...plans, ...keys, ...webhooks].map(({ tenant }) => tenant),
    ]);
  }

  /** Loads these, and whatever the loaded rows refer to. */
  async loadWith(planIds: string[], tenantIds: string[], keyIds: string[]): Promise<void> {
    await this.keys.load('id', keyIds);
    const keys = [...this.keys.byId.values()];
    await this.tenants.load('id', [...tenantIds, ...keys.map(({ tenantId }) => tenantId)]);
    const tenants = [...this.tenants.byId.values()];
    await this.plans.load('id', [
      ...planIds,
      ...[...tenants, ...keys].flatMap(({ planId, nextPlanId }) => [planId, nextPlanId]),
    ]);
    const plans = [...this.plans.byId.values()];
    await this.tenants.load(
      'id',
      plans.map(({ tenantId }) => tenantId),
    );
    await this.priceLists.load(
      'id',
      [...plans, ...tenants].map(({ priceListId }) => priceListId),
    );
  }

  readonly externalIdOf = (id: string): string | null | undefined =>
    (this.plans.byId.get(id) ?? this.tenants.byId.get(id) ?? this.priceLists.byId.get(id))
      ?.externalId;

  /** A plan's limits, or those in force for a tenant or key; none if it is not here. */
  limitsOf(id: string | null): Limit[] {
    if (id === null) return [];
    const owner = this.tenants.byId.get(id) ?? this.keys.byId.get(id);
    if (owner) {
      return effectiveLimits(
        this.limitsOf(owner.planId),
        owner.limits as Limit[],
        owner.replacedLinks,
      );
    }
    return (this.plans.byId.get(id)?.limits ?? []) as Limit[];
  }
}
