import { type ConfigChange, entryOfPriceList, type PriceList } from '@weir/contracts';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { removePriceList, savePriceList, withPrices } from '../manage/price-lists/price-list-store';
import type { Config } from './config';
import { findPrunable } from './file-marks';
import { actionOf, takeover } from './outcomes';

function changeOf(config: Config, before?: PriceList, after?: PriceList): ConfigChange {
  return {
    action: actionOf(before, after),
    type: 'priceList',
    externalId: (after ?? before)!.externalId!,
    before: before ? entryOfPriceList(before) : null,
    after: after ? entryOfPriceList(after) : null,
    warnings: takeover(before, config.name),
  };
}

/** Before plans and tenants, which refer to them. */
export async function writePriceLists(draft: ChangeDraft, config: Config): Promise<ConfigChange[]> {
  const { tx } = draft;
  const changes: ConfigChange[] = [];
  for (const { prices, ...fields } of config.priceLists) {
    const row = await tx.priceList.findUnique({ where: { externalId: fields.externalId } });
    const before = row ? await withPrices(tx, row) : undefined;
    const after = await savePriceList(
      draft,
      before,
      { ...fields, prices: prices ?? [] },
      config.name,
    );
    if (after !== before) changes.push(changeOf(config, before, after));
  }
  return changes;
}

/** After plans and tenants, which may be all that keeps a list in use. */
export async function prunePriceLists(draft: ChangeDraft, config: Config): Promise<ConfigChange[]> {
  const { tx } = draft;
  const changes: ConfigChange[] = [];
  for (const id of await findPrunable(tx, config, 'priceLists')) {
    const list = await withPrices(tx, await tx.priceList.findUniqueOrThrow({ where: { id } }));
    await removePriceList(draft, list);
    changes.push(changeOf(config, list));
  }
  return changes;
}
