import { Injectable } from '@nestjs/common';
import type { ApplyResult, QueryOf, Routes } from '@weir/contracts';
import type { Caller } from '../access/caller';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { Changes, type Committed } from '../catalog/changes/changes.service';
import { storeTakeovers } from '../catalog/changes/takeovers';
import { keepVersions } from '../manage/plans/plan-columns';
import { removePlans } from '../manage/plans/plan-removal';
import { showPlanSettings } from '../manage/plans/plan.view';
import { removeTenants } from '../manage/tenants/tenant-removal';
import { invalidField } from '../platform/http/problem';
import { Ledger } from '../sync/ledger.service';
import { balanceWarnings, risksOf } from './balance-warnings';
import { type Config, readConfig } from './config';
import { writeEntries } from './entry-writer';
import { findPrunable, markManaged } from './file-marks';
import { Inventory } from './inventory';
import { findKeys, keyWarnings, writeKeys } from './keys';
import { placesOf, refuseNearMissesIn, requireWholeLinks } from './links';
import { outcomeOf } from './outcomes';
import { inBatches, paced } from './paced';
import { prunePriceLists, writePriceLists } from './price-lists';
import { resolveReferences } from './references';
import { removalWarnings } from './removal-warnings';
import { restartWarnings, scheduledRisksOf } from './scheduled-risks';
import { guardSecrets } from './secrets';
import { writeWebhooks } from './webhooks';

async function applyConfig(
  draft: ChangeDraft,
  caller: Caller,
  config: Config,
  prune: boolean,
): Promise<ApplyResult> {
  const { tx } = draft;
  while ((await storeTakeovers(draft, 'tenant')) > 0);
  while ((await storeTakeovers(draft, 'key')) > 0);
  const prunedPlanIds = prune ? await findPrunable(tx, config, 'plans') : [];
  const prunedTenantIds = prune ? await findPrunable(tx, config, 'tenants') : [];
  const listChanges = await writePriceLists(draft, config);
  const old = new Inventory(draft);
  await old.loadFor(config);
  const keys = await findKeys(tx, config, prune);
  const storedKeyIds = keys.listed.flatMap(({ id, secret }) => (secret ? [] : id));
  await old.loadWith(prunedPlanIds, prunedTenantIds, [...storedKeyIds, ...keys.prunedIds]);

  const ids = resolveReferences(config, old, new Set(prunedTenantIds));
  const written = await writeEntries(draft, config, old, ids);
  for (const list of ['priceLists', 'plans', 'tenants'] as const)
    await markManaged(tx, config, list);
  const keyIds = await writeKeys(draft, caller, config, keys, { old, ids });
  const webhookChanges = await writeWebhooks(draft, caller, config, ids, prune);
  const removals = await removalWarnings(tx, prunedTenantIds);
  // Tenants first, as they may be all that keeps a plan in use.
  await inBatches(prunedTenantIds, (batch) => removeTenants(draft, batch));
  const prunedPlans = prunedPlanIds.map((id) => showPlanSettings(old.plans.byId.get(id)!));
  await inBatches(prunedPlans, (batch) => removePlans(draft, batch));

  const now = new Inventory(draft);
  await now.loadWith(written.planIds, written.tenantIds, keyIds);
  const places = placesOf(config, ids, keys.listed);
  requireWholeLinks(places, now);
  const writtenPlans = written.planIds.map((id) => now.plans.byId.get(id)!);
  await inBatches(writtenPlans, (batch) => keepVersions(tx, batch));
  for (const id of [...written.planIds, ...written.tenantIds, ...keyIds]) draft.touch(id);

  const ownerIds = [...written.tenantIds, ...prunedTenantIds, ...keyIds];
  const risks = await paced([...written.planIds, ...ownerIds], (id) => [
    ...risksOf(id, old.limitsOf(id), now.limitsOf(id)),
    ...scheduledRisksOf(id, old, now),
  ]);
  const balances = await balanceWarnings(draft, risks.flat(), ownerIds);

  const secrets = new Map(keys.listed.map(({ id, secret }) => [id, secret]));
  const changes = await paced([...written.planIds, ...ownerIds, ...prunedPlanIds], (id) => {
    const { change, audit } = outcomeOf(id, old, now, config.name);
    if (audit.after) draft.checkLimits(audit);
    draft.audit(audit);
    const [before, after] = [old, now].map(({ tenants }) => tenants.byId.get(id));
    if (before && after) {
      draft.changePlan({
        tenantId: id,
        previousPlanId: before.planId,
        planId: after.planId,
        at: draft.now,
      });
      change.warnings.push(...restartWarnings(after, draft.now));
    }
    change.warnings.push(...(balances.get(id) ?? []), ...(removals.get(id) ?? []));
    return { ...change, secret: secrets.get(id) };
  });
  await refuseNearMissesIn(places, draft);
  const prunedLists = prune ? await prunePriceLists(draft, config) : [];
  const warnings = keyWarnings(config, keys.listed, old);
  return {
    changes: [...listChanges, ...changes, ...webhookChanges, ...prunedLists],
    ...(warnings.length > 0 && { warnings }),
  };
}

/** Makes Weir match a file, in one change. */
@Injectable()
export class Apply {
  constructor(
    private readonly changes: Changes,
    private readonly ledger: Ledger,
  ) {}

  /** A dry run makes the whole change and takes it back, so it fails wherever the real one would. */
  async apply(
    caller: Caller,
    body: unknown,
    query: QueryOf<Routes['apply']>,
  ): Promise<Committed<ApplyResult>> {
    const { dryRun, prune, allowDormantCredit } = query;
    const config = await readConfig(body);
    if (prune && config.name === undefined) {
      throw invalidField('name', 'Required for pruning, which deletes only what that name created');
    }
    // Warnings are of the balances that Postgres has.
    await this.ledger.catchUp();
    return this.changes.commit(caller, async (draft) => {
      if (dryRun) draft.discard();
      draft.confirm();
      draft.allowsDormantCredit = allowDormantCredit;
      const result = await applyConfig(draft, caller, config, prune);
      guardSecrets(config, result.changes, query);
      return result;
    });
  }
}
