import type { FieldError, KeyEntry, TenantEntry } from '@weir/contracts';
import { invalidFields } from '../platform/http/problem';
import { newId } from '../platform/ids';
import type { Config } from './config';
import type { Inventory, Rows } from './inventory';

/** The id of each `externalId` that the file has or refers to. What is new gets its id here. */
export interface Ids {
  priceLists: Map<string, string>;
  plans: Map<string, string>;
  tenants: Map<string, string>;
}

function idsOf(
  prefix: string,
  entries: { externalId: string }[],
  rows: Rows<{ id: string; externalId: string | null }>,
): Map<string, string> {
  const ids = new Map([...rows.byExternalId].map(([externalId, { id }]) => [externalId, id]));
  for (const { externalId } of entries) {
    if (!ids.has(externalId)) ids.set(externalId, newId(prefix));
  }
  return ids;
}

/** Throws the 400 that names each `plan`, `tenant` or `priceList` that cannot be as the file says. */
export function resolveReferences(config: Config, inventory: Inventory, pruned: Set<string>): Ids {
  const ids = {
    priceLists: idsOf('pl', [], inventory.priceLists),
    plans: idsOf('plan', config.plans, inventory.plans),
    tenants: idsOf('ten', config.tenants, inventory.tenants),
  };
  const faults: FieldError[] = [];
  const owners = new Map([...inventory.plans.byId].map(([id, plan]) => [id, plan.tenantId]));
  const tenantFault = (tenant: string | null | undefined): string | undefined => {
    if (tenant == null) return undefined;
    const id = ids.tenants.get(tenant);
    if (!id) return `No tenant has the externalId "${tenant}"`;
    return pruned.has(id) ? `The tenant "${tenant}" would be pruned` : undefined;
  };

  for (const [index, { externalId, tenant }] of config.plans.entries()) {
    const fault = (message: string): number =>
      faults.push({ path: `plans.${index}.tenant`, message });
    const id = ids.plans.get(externalId)!;
    const owner = tenant == null ? null : ids.tenants.get(tenant)!;
    const unusable = tenantFault(tenant);
    if (unusable) fault(unusable);
    else if (!owners.has(id)) owners.set(id, owner);
    else if (owners.get(id) !== owner) {
      const current = owners.get(id);
      const state = current
        ? `private to "${inventory.externalIdOf(current) ?? current}"`
        : 'shared';
      fault(`The plan is ${state}, which cannot change. Make another plan`);
    }
  }

  for (const list of ['keys', 'webhooks'] as const) {
    for (const [index, { tenant }] of config[list].entries()) {
      const message = tenantFault(tenant);
      if (message) faults.push({ path: `${list}.${index}.tenant`, message });
    }
  }

  const checkPlans = (place: string, entry: KeyEntry | TenantEntry, tenant: string): void => {
    const named = { plan: entry.plan, 'nextPlan.plan': entry.nextPlan?.plan };
    for (const [field, plan] of Object.entries(named)) {
      const fault = (message: string): number =>
        faults.push({ path: `${place}.${field}`, message });
      if (plan == null) continue;
      const planId = ids.plans.get(plan);
      const owner = planId && owners.get(planId);
      if (!planId) fault(`No plan has the externalId "${plan}"`);
      else if (owner && owner !== ids.tenants.get(tenant)) {
        fault(`The plan "${plan}" is private to another tenant`);
      }
    }
  };
  config.tenants.forEach((entry, index) => checkPlans(`tenants.${index}`, entry, entry.externalId));
  config.keys.forEach((entry, index) => checkPlans(`keys.${index}`, entry, entry.tenant));

  for (const list of ['plans', 'tenants'] as const) {
    config[list].forEach(({ priceList }, index) => {
      if (priceList == null || ids.priceLists.has(priceList)) return;
      const message = `No price list has the externalId "${priceList}"`;
      faults.push({ path: `${list}.${index}.priceList`, message });
    });
  }
  if (faults.length > 0) throw invalidFields(faults);
  return ids;
}
