import { Injectable } from '@nestjs/common';
import {
  type BodyOf,
  MAX_PRICES,
  type Page,
  type Price,
  type PriceList,
  type PriceListSummary,
  type PriceListVersion,
  pricingFaults,
  type Pricing,
  type QueryOf,
  type Routes,
  type UnpricedCalls,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { readUnpricedCalls } from '../../books/unpriced/unpriced-calls';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { requireVersion } from '../../catalog/changes/edit';
import { exactFirst, numberCursor } from '../../platform/http/paging';
import { alreadyTaken, invalidFields, notFound } from '../../platform/http/problem';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { PriceList as PriceListRow } from '../../platform/prisma/client';
import { Ledger } from '../../sync/ledger.service';
import { removePriceList, savePriceList, showSummary, withPrices } from './price-list-store';

function requireSound(pricing: Pricing): void {
  const faults = pricingFaults(pricing);
  if (faults.length > 0) throw invalidFields(faults);
}

async function find(tx: Transaction, id: string): Promise<PriceListRow> {
  const row = await tx.priceList.findFirst({ where: { id, deletedAt: null } });
  if (!row) throw notFound('price list');
  return row;
}

async function requireFree(
  tx: Transaction,
  externalId?: string | null,
  id?: string,
): Promise<void> {
  if (externalId && (await tx.priceList.count({ where: { externalId, id: { not: id } } }))) {
    throw alreadyTaken('externalId', 'Another price list has this external id');
  }
}

@Injectable()
export class PriceLists {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly ledger: Ledger,
  ) {}

  async list(query: QueryOf<Routes['listPriceLists']>): Promise<Page<PriceListSummary>> {
    const { items, nextCursor } = await exactFirst(
      query,
      ['name', 'id', 'externalId'],
      { deletedAt: null, externalId: query.externalId },
      (page) => this.database.prisma.priceList.findMany(page),
    );
    return { items: items.map(showSummary), nextCursor };
  }

  async get(id: string): Promise<PriceList> {
    const { prisma } = this.database;
    return withPrices(prisma, await find(prisma, id));
  }

  async versions(
    id: string,
    query: QueryOf<Routes['listPriceListVersions']>,
  ): Promise<Page<PriceListVersion>> {
    const { prisma } = this.database;
    const { version: newest } = await find(prisma, id);
    const where = {
      priceListId: id,
      version: { lt: Math.min(numberCursor(query) ?? Infinity, newest + 1) },
    };
    const page = { where, orderBy: { version: 'desc' }, take: query.pageSize } as const;
    const sizes = await prisma.priceListVersion.findMany({ ...page, select: { priceCount: true } });
    let room = MAX_PRICES;
    const take = sizes.filter(({ priceCount }) => (room -= priceCount) >= 0).length;
    const rows = await prisma.priceListVersion.findMany({ ...page, take });
    const oldest = rows.at(-1)?.version ?? 1;
    return {
      items: rows.map(({ version, name, meter, prices, createdAt }) => {
        return {
          version,
          name,
          meter,
          prices: prices as Price[],
          createdAt: createdAt.toISOString(),
        };
      }),
      nextCursor: oldest > 1 ? String(oldest) : null,
    };
  }

  async unpriced(id: string): Promise<{ items: UnpricedCalls[] }> {
    const { prisma } = this.database;
    await find(prisma, id);
    await this.ledger.catchUp();
    return { items: await readUnpricedCalls(prisma, id) };
  }

  create(caller: Caller, input: BodyOf<Routes['createPriceList']>): Promise<Committed<PriceList>> {
    const fields = { ...input, prices: input.prices ?? [] };
    requireSound(fields);
    return this.changes.commit(caller, async (draft) => {
      await requireFree(draft.tx, fields.externalId);
      return savePriceList(draft, undefined, fields);
    });
  }

  update(
    caller: Caller,
    id: string,
    edit: BodyOf<Routes['updatePriceList']>,
  ): Promise<Committed<PriceList>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await withPrices(draft.tx, await find(draft.tx, id));
      requireVersion(before, edit);
      const { prices = before.prices, ...others } = edit;
      const fields = { ...before, ...others, prices: prices ?? [] };
      requireSound(fields);
      await requireFree(draft.tx, edit.externalId, id);
      draft.confirm();
      return savePriceList(draft, before, fields);
    });
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      await removePriceList(draft, await withPrices(draft.tx, await find(draft.tx, id)));
    });
  }
}
