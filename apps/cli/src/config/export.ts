import {
  type Entry,
  entryOfKey,
  entryOfWebhook,
  type ExternalIdOf,
  MAX_CONFIG_ENTRIES,
  entryOfPlan,
  entryOfPriceList,
  entryOfTenant,
} from '@weir/contracts';
import { type Key, type PriceList, type Weir, WeirError } from '@weir/sdk';
import { connect, type Connection } from '../connection';
import { collect, note, pageSizeFor, printJson } from '../output';
import { asYaml } from './as-yaml';
import { tidyEntry } from './tidy';

export interface ExportOptions extends Connection {
  name?: string;
  only?: string[];
  json?: boolean;
}

const MAX_NAMED = 10;

function warn(what: string, items: { id: string; name: string }[]): void {
  if (items.length === 0) return;
  const names = items.slice(0, MAX_NAMED).map(({ id, name }) => `${name} (${id})`);
  if (items.length > MAX_NAMED) names.push(`and ${items.length - MAX_NAMED} more`);
  note(`Warning: left out ${what}:\n  ${names.join('\n  ')}`);
}

const placeOf = ({ externalId, tenant = '' }: Entry): string => [externalId, tenant].join('\n');

/** Sorted, so that two exports differ only where Weir does. */
function sorted(entries: Entry[]): Entry[] {
  return entries
    .map(({ priceListId, ...entry }) => tidyEntry(entry))
    .sort((one, other) => (placeOf(one) < placeOf(other) ? -1 : 1));
}

/** The price lists that a file can hold. A tenant's token reads none. */
async function readPriceLists(weir: Weir): Promise<PriceList[]> {
  const all = await collect(weir.priceLists.list({ pageSize: pageSizeFor() })).catch(
    (error: unknown) => {
      if (error instanceof WeirError && error.code === 'forbidden') return [];
      throw error;
    },
  );
  warn(
    'price lists that have no externalId',
    all.filter(({ externalId }) => !externalId),
  );
  const lists: PriceList[] = [];
  for (const { id, externalId } of all) if (externalId) lists.push(await weir.priceLists.get(id));
  return lists;
}

/** Those that a file can tell apart, with a warning of the others. */
function identifiable<
  Item extends { id: string; name: string; externalId?: string; tenantId: string | null },
>(list: string, items: Item[], externalIdOf: ExternalIdOf): Item[] {
  const isKnown = ({ externalId, tenantId }: Item): boolean =>
    !!externalId && (tenantId === null || !!externalIdOf(tenantId));
  warn(
    `${list} that have no externalId, or whose tenant has none`,
    items.filter((item) => !isKnown(item)),
  );
  return items.filter(isKnown);
}

function keyEntries(keys: Key[], externalIdOf: ExternalIdOf): Entry[] {
  const named = identifiable(
    'keys',
    keys.filter(({ status }) => status !== 'revoked'),
    externalIdOf,
  );
  if (named.length > MAX_CONFIG_ENTRIES) {
    note('Warning: there are more keys than one file can apply. Split it, or use --only.');
  }
  const isUnnamed = (planId?: string | null): boolean => !!planId && !externalIdOf(planId);
  warn(
    'a plan, which has no externalId, of the keys',
    named.filter(({ planId, nextPlan }) => isUnnamed(planId) || isUnnamed(nextPlan?.planId)),
  );
  return named.map(({ planId, nextPlan, ...key }) =>
    entryOfKey(
      {
        ...key,
        planId: isUnnamed(planId) ? null : planId,
        nextPlan: isUnnamed(nextPlan?.planId) ? undefined : nextPlan,
      },
      externalIdOf,
    ),
  );
}

export async function exportConfig(options: ExportOptions): Promise<void> {
  const weir = connect(options);
  const has = (list: string): boolean => options.only?.includes(list) ?? true;
  const query = { pageSize: pageSizeFor() };
  const plans = await collect(weir.plans.list(query));
  const tenants = await collect(weir.tenants.list(query));
  const priceLists = await readPriceLists(weir);
  const externalIds = new Map(
    [...priceLists, ...plans, ...tenants].map(({ id, externalId }) => [id, externalId]),
  );
  const externalIdOf = (id: string): string | null | undefined => externalIds.get(id);
  warn(
    'the price list, which has no externalId, of',
    [...plans, ...tenants].filter(({ priceListId }) => priceListId && !externalIdOf(priceListId)),
  );
  const config: Record<string, string | Entry[] | undefined> = { name: options.name };

  if (has('priceLists') && priceLists.length > 0) {
    config.priceLists = sorted(priceLists.map(entryOfPriceList));
  }
  if (has('plans')) {
    const named = plans.filter(({ externalId }) => externalId);
    const isStranded = ({ tenantId }: (typeof plans)[0]): boolean =>
      !!tenantId && !externalIdOf(tenantId);
    warn(
      'plans that have no externalId',
      plans.filter(({ externalId }) => !externalId),
    );
    warn('private plans whose tenant has no externalId', named.filter(isStranded));
    config.plans = sorted(
      named.filter((plan) => !isStranded(plan)).map((plan) => entryOfPlan(plan, externalIdOf)),
    );
  }
  if (has('tenants')) {
    const named = tenants.filter(({ externalId }) => externalId);
    warn(
      'tenants that have no externalId',
      tenants.filter(({ externalId }) => !externalId),
    );
    warn(
      'the plan, which has no externalId, of',
      named.filter(({ planId }) => planId && !externalIdOf(planId)),
    );
    const stranded = named.filter(({ nextPlan }) => nextPlan && !externalIdOf(nextPlan.planId));
    warn('the next plan, which has no externalId, of', stranded);
    const entries = named.map((tenant) =>
      entryOfTenant(
        stranded.includes(tenant) ? { ...tenant, nextPlan: undefined } : tenant,
        externalIdOf,
      ),
    );
    config.tenants = sorted(entries.map(({ planId, ...entry }) => entry));
  }
  if (has('keys')) {
    const entries = keyEntries(await collect(weir.keys.list(query)), externalIdOf);
    if (entries.length > 0) config.keys = sorted(entries);
  }
  if (has('webhooks')) {
    const webhooks = await collect(weir.webhooks.list(query));
    const described = webhooks.map((webhook) => ({
      ...webhook,
      name: webhook.description || 'Webhook',
    }));
    const entries = identifiable('webhooks', described, externalIdOf).map(({ name, ...webhook }) =>
      entryOfWebhook(webhook, externalIdOf),
    );
    if (entries.length > 0) config.webhooks = sorted(entries);
  }
  if (options.json) printJson(config);
  else process.stdout.write(asYaml(config));
}
