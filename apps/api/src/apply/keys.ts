import { type BodyOf, type KeyEntry, keyEntrySchema, type Routes } from '@weir/contracts';
import type { Caller } from '../access/caller';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { editedKeyColumns, newKeyColumns } from '../manage/keys/key-columns';
import { showKey } from '../manage/keys/key.view';
import { newId, newSecret, sha256 } from '../platform/ids';
import type { Transaction } from '../platform/postgres/database';
import type { Config } from './config';
import { resetOf } from './entry-writer';
import { findPrunable, markManaged } from './file-marks';
import type { Inventory } from './inventory';
import { inBatches, paced } from './paced';
import { moveOf } from './plan-moves';
import type { Ids } from './references';
import { type Columns, insertRows, updateRows } from './rows';

const KEY_RESET = resetOf(keyEntrySchema.omit({ tenant: true }).shape);

/** An entry of the file, and the key that it stands for. */
export interface ListedKey {
  entry: KeyEntry;
  id: string;
  /** If it is new. */
  secret?: string;
  /** Either is final: the entry then changes nothing. */
  ended?: 'revoked' | 'deleted';
}

export interface KeysToWrite {
  /** In the file's order. */
  listed: ListedKey[];
  prunedIds: string[];
}

/** A deleted key keeps its `externalId`, and so is found too. */
const STORED = `
  SELECT place::int - 1 AS index, keys.id,
    CASE WHEN keys.deleted_at IS NOT NULL THEN 'deleted' WHEN keys.status = 'revoked' THEN 'revoked' END AS ended
  FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS entry (tenant, external_id, place)
  JOIN tenants ON tenants.external_id = entry.tenant
  JOIN keys ON keys.tenant_id = tenants.id AND keys.external_id = entry.external_id`;

export async function findKeys(
  tx: Transaction,
  config: Config,
  prune: boolean,
): Promise<KeysToWrite> {
  const rows = await tx.$queryRawUnsafe<{ index: number; id: string; ended: ListedKey['ended'] }[]>(
    STORED,
    config.keys.map(({ tenant }) => tenant),
    config.keys.map(({ externalId }) => externalId),
  );
  const stored = new Map(rows.map(({ index, ...key }) => [index, key]));
  const listed = await paced(config.keys, (entry, index) => ({
    entry,
    ...(stored.get(index) ?? { id: newId('key'), secret: newSecret('wk') }),
  }));
  const storedIds = rows.map(({ id }) => id);
  return { listed, prunedIds: prune ? await findPrunable(tx, config, 'keys', storedIds) : [] };
}

/** The calendars that tell when a next plan with no time takes over, by tenant. */
async function calendarsFor(
  tx: Transaction,
  { keys }: Config,
): Promise<Map<string | null, unknown>> {
  const externalIds = new Set(keys.flatMap(({ tenant, nextPlan }) => (nextPlan ? tenant : [])));
  const tenants = await inBatches([...externalIds], (batch) =>
    tx.tenant.findMany({
      where: { externalId: { in: batch } },
      select: { externalId: true, calendar: true },
    }),
  );
  return new Map(tenants.map(({ externalId, calendar }) => [externalId, calendar]));
}

/** Writes the columns that POST and PATCH would, in bulk. Answers the ids of what changed. */
export async function writeKeys(
  { tx, now }: ChangeDraft,
  caller: Caller,
  config: Config,
  { listed, prunedIds }: KeysToWrite,
  { old, ids }: { old: Inventory; ids: Ids },
): Promise<string[]> {
  const calendars = await calendarsFor(tx, config);
  const created: Columns[] = [];
  const updated: Columns[] = [];
  const moves: Columns[] = [];

  const update = (id: string, edit: BodyOf<Routes['updateKey']>, calendar?: unknown): void => {
    const before = showKey(old.keys.byId.get(id)!, now);
    if (before.status === 'revoked') return;
    // A change of plan alone would cancel what is scheduled.
    const nextPlan = edit.nextPlan === undefined ? before.nextPlan : edit.nextPlan;
    const columns = editedKeyColumns(before, { ...edit, nextPlan }, { caller, calendar, now });
    if (columns) updated.push({ ...columns, id });
  };

  await paced(listed, ({ id, secret, ended, entry: { tenant, plan, nextPlan, ...given } }) => {
    if (ended) return;
    const scheduled = nextPlan && { planId: ids.plans.get(nextPlan.plan)!, at: nextPlan.at };
    const move = moveOf(old.keys.byId.get(id), plan && ids.plans.get(plan), scheduled);
    if (move.appliedMove !== undefined) moves.push({ id, appliedMove: move.appliedMove });
    const fields = { ...given, planId: move.planId, nextPlan: scheduled };
    const calendar = calendars.get(tenant);
    if (!secret) return update(id, { ...KEY_RESET, ...fields }, calendar);
    const identity = { id, tenantId: ids.tenants.get(tenant)!, secret };
    const columns = newKeyColumns(identity, fields, { caller, calendar, now });
    created.push({ ...columns, createdByFile: config.name, managedBy: config.name });
  });
  await paced(prunedIds, (id) => update(id, { status: 'disabled' }));

  await insertRows(tx, 'keys', created);
  await inBatches(listed, async (batch) => {
    const data = batch.flatMap(({ id, secret }) =>
      secret ? { keyId: id, sha256: sha256(secret) } : [],
    );
    if (data.length > 0) await tx.keySecret.createMany({ data });
  });
  await updateRows(tx, 'keys', updated);
  await updateRows(tx, 'keys', moves);
  await markManaged(
    tx,
    config,
    'keys',
    listed.map(({ id }) => id),
  );
  return [...created, ...updated].map(({ id }) => id);
}

/** Of keys that the file has, and that will not work as one would think from it. */
export function keyWarnings(config: Config, listed: ListedKey[], old: Inventory): string[] {
  return listed.flatMap(({ id, ended, entry: { externalId, tenant, status } }) => {
    const subject = `The key "${externalId}" of "${tenant}"`;
    if (ended)
      return `${subject} was ${ended}, and is not made again. Remove it, or give it a new externalId.`;
    const row = old.keys.byId.get(id);
    const isBack = row?.managedBy === null && row.createdByFile === config.name;
    return isBack && row.status === 'disabled' && !status
      ? `${subject} is back in the file, but stays disabled. Give it "status: active".`
      : [];
  });
}
