import { Injectable } from '@nestjs/common';
import type { ApplyResult, ConfigChange, QueryOf, Routes } from '@weir/contracts';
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
import { refuseNearMissesIn, requireWholeLinks } from './links';
import { planOutcome, tenantOutcome } from './outcomes';
import { inBatches, paced } from './paced';
import { prunePriceLists, writePriceLists } from './price-lists';
import { resolveReferences } from './references';
import { removalWarnings } from './removal-warnings';
import { scheduledRisksOf } from './scheduled-risks';

async function applyConfig(
  draft: ChangeDraft,
  config: Config,
  prune: boolean,
): Promise<ConfigChange[]> {
  const { tx } = draft;
  while ((await storeTakeovers(draft, 'tenant')) > 0);
  const prunedPlanIds = prune ? await findPrunable(tx, config, 'plans') : [];
  const prunedTenantIds = prune ? await findPrunable(tx, config, 'tenants') : [];
  const listChanges = await writePriceLists(draft, config);
  const old = new Inventory(draft);
  await old.loadFor(config);
  await old.loadWith(prunedPlanIds, prunedTenantIds);

  const ids = resolveReferences(config, old, new Set(prunedTenantIds));
  const written = await writeEntries(draft, config, old, ids);
  await markManaged(tx, config);
  const removals = await removalWarnings(tx, prunedTenantIds);
  // Tenants first, as they may be all that keeps a plan in use.
  await inBatches(prunedTenantIds, (batch) => removeTenants(draft, batch));
  const prunedPlans = prunedPlanIds.map((id) => showPlanSettings(old.plans.byId.get(id)!));
  await inBatches(prunedPlans, (batch) => removePlans(draft, batch));

  const now = new Inventory(draft);
  await now.loadWith(written.planIds, written.tenantIds);
  requireWholeLinks(config, ids, now);
  const writtenPlans = written.planIds.map((id) => now.plans.byId.get(id)!);
  await inBatches(writtenPlans, (batch) => keepVersions(tx, batch));
  for (const id of [...written.planIds, ...written.tenantIds]) draft.touch(id);

  const tenantIds = [...written.tenantIds, ...prunedTenantIds];
  const risks = await paced([...written.planIds, ...tenantIds], (id) => [
    ...risksOf(id, old.limitsOf(id), now.limitsOf(id)),
    ...scheduledRisksOf(id, old, now),
  ]);
  const balances = await balanceWarnings(draft, risks.flat(), tenantIds);

  const changes = await paced([...written.planIds, ...tenantIds, ...prunedPlanIds], (id) => {
    const outcomeOf = id.startsWith('plan_') ? planOutcome : tenantOutcome;
    const { change, audit } = outcomeOf(id, old, now, config.name);
    if (audit.after) draft.checkLimits(audit);
    draft.audit(audit);
    change.warnings.push(...(balances.get(id) ?? []), ...(removals.get(id) ?? []));
    return change;
  });
  await refuseNearMissesIn(config, ids, draft);
  return [...listChanges, ...changes, ...(prune ? await prunePriceLists(draft, config) : [])];
}

/** Makes plans and tenants match a file, in one change. */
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
    { dryRun, prune, allowDormantCredit }: QueryOf<Routes['apply']>,
  ): Promise<Committed<ApplyResult>> {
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
      return { changes: await applyConfig(draft, config, prune) };
    });
  }
}
