import {
  type Price,
  type PriceList,
  type PriceListSummary,
  pricesNotIn,
  priceText,
  type Pricing,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import type { AuditEntry, ChangeDraft } from '../../catalog/changes/change-draft';
import { invalidField, ProblemError } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import type { Transaction } from '../../platform/postgres/database';
import type { PriceList as PriceListRow } from '../../platform/prisma/client';

/** Every version is kept whole, so the audit log need not grow by megabytes with each edit. */
const MAX_AUDITED_PRICES = 100;

export interface PriceListFields extends Pricing {
  name: string;
  externalId?: string | null;
}

export function showSummary(row: PriceListRow): PriceListSummary {
  return {
    id: row.id,
    name: row.name,
    externalId: row.externalId ?? undefined,
    managedBy: row.managedBy ?? undefined,
    meter: row.meter,
    priceCount: row.priceCount,
    version: row.version,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}

export async function withPrices(tx: Transaction, row: PriceListRow): Promise<PriceList> {
  const { prices } = await tx.priceListVersion.findFirstOrThrow({
    where: { priceListId: row.id, version: row.version },
  });
  return { ...showSummary(row), prices: prices as Price[] };
}

/** Of a long list, only the first prices that changed. */
function auditOf(verb: string, before?: PriceList, after?: PriceList): AuditEntry {
  const isLong = [before, after].some((list) => list && list.priceCount > MAX_AUDITED_PRICES);
  const shown = (list?: PriceList, other?: PriceList): object | undefined => {
    if (!list || !isLong) return list;
    const changed = pricesNotIn(list.prices, other?.prices ?? []);
    return { ...list, prices: undefined, changedPrices: changed.slice(0, MAX_AUDITED_PRICES) };
  };
  const { id, name } = (after ?? before)!;
  return {
    action: `price_list.${verb}`,
    resourceId: id,
    resourceName: name,
    tenantId: null,
    before: shown(before, after),
    after: shown(after, before),
  };
}

function textOf({ name, externalId, meter, prices }: PriceListFields): string {
  return JSON.stringify([name, externalId ?? null, meter]) + prices.map(priceText).join();
}

/** Stores a new list, or a list's next version. If nothing has changed, it answers `before` itself. */
export async function savePriceList(
  draft: ChangeDraft,
  before: PriceList | undefined,
  fields: PriceListFields,
  fileName?: string,
): Promise<PriceList> {
  if (before && textOf(before) === textOf(fields)) return before;
  const { tx, now } = draft;
  const { name, externalId = null, meter, prices } = fields;
  const shared = { name, meter, priceCount: prices.length, version: (before?.version ?? 0) + 1 };
  const columns = { ...shared, externalId, updatedAt: now };
  const marks = { createdByFile: fileName, managedBy: fileName };
  const row = before
    ? await tx.priceList.update({ where: { id: before.id }, data: columns })
    : await tx.priceList.create({
        data: { ...columns, ...marks, id: newId('pl'), createdAt: now },
      });
  await tx.priceListVersion.createMany({
    data: { ...shared, priceListId: row.id, prices, createdAt: now },
  });
  const after = { ...showSummary(row), prices };
  draft.touch(row.id);
  draft.audit(auditOf(before ? 'updated' : 'created', before, after));
  return after;
}

export async function removePriceList(draft: ChangeDraft, list: PriceList): Promise<void> {
  const { tx, now } = draft;
  const using = {
    where: { priceListId: list.id, deletedAt: null },
    select: { name: true },
  } as const;
  const plan = await tx.plan.findFirst(using);
  const user = plan ?? (await tx.tenant.findFirst(using));
  if (user) {
    throw new ProblemError(
      'price_list_in_use',
      `The ${plan ? 'plan' : 'tenant'} "${user.name}" has the price list "${list.externalId ?? list.name}". Take it away first.`,
    );
  }
  await tx.priceList.update({ where: { id: list.id }, data: { deletedAt: now, externalId: null } });
  draft.audit(auditOf('deleted', list));
}

/** For a tenant or plan. A tenant's admin may send a private plan's back as it is, and no more. */
export async function requireUsablePriceList(
  tx: Transaction,
  caller: Caller,
  id: string | null | undefined,
  current: string | null,
): Promise<void> {
  if (id === undefined || id === current) return;
  if (caller.tenantId !== null) {
    throw new ProblemError('forbidden', 'Only an admin of the platform sets a price list.');
  }
  if (id !== null && !(await tx.priceList.count({ where: { id, deletedAt: null } }))) {
    throw invalidField('priceListId', 'No such price list');
  }
}
