import type { BodyOf, Limit, Routes } from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';
import {
  asStored,
  createdColumns,
  editedColumns,
  nullableJson,
  wholeJson,
} from '../../catalog/changes/edit';
import type { Transaction } from '../../platform/postgres/database';
import type { Plan as PlanRow, Prisma } from '../../platform/prisma/client';

function trialStartsOf(limits: Limit[], before?: PlanRow): Record<string, number> {
  const startOf = (trial: Limit): number => {
    if (!before) return 1;
    const stored = (before.limits as Limit[]).find(({ name }) => name === trial.name);
    if (!isDeepStrictEqual(stored, asStored(trial))) return before.version + 1;
    return (before.trialStarts as Record<string, number>)[trial.name]!;
  };
  const trials = limits.filter(({ trialOf }) => trialOf);
  return Object.fromEntries(trials.map((trial) => [trial.name, startOf(trial)]));
}

/** What POST and apply store for a new plan. */
export function newPlanColumns(
  id: string,
  input: BodyOf<Routes['createPlan']>,
  now: Date,
): Prisma.PlanCreateManyInput {
  return {
    ...input,
    ...createdColumns(input.limits, now),
    id,
    trialStarts: trialStartsOf(input.limits ?? []),
    allowedScopes: nullableJson(input.allowedScopes),
  };
}

/** What PATCH and apply store. Columns that are undefined stay. */
export function editedPlanColumns(
  row: PlanRow,
  edit: BodyOf<Routes['updatePlan']>,
  now: Date,
): Prisma.PlanUncheckedUpdateManyInput {
  return {
    ...edit,
    ...editedColumns(row, edit, now),
    trialStarts: edit.limits === undefined ? undefined : trialStartsOf(edit.limits ?? [], row),
    allowedScopes: nullableJson(edit.allowedScopes),
  };
}

export async function keepVersions(tx: Transaction, plans: PlanRow[]): Promise<void> {
  await tx.planVersion.createMany({
    data: plans.map(({ id, version, name, limits, updatedAt }) => ({
      planId: id,
      version,
      name,
      limits: wholeJson(limits),
      createdAt: updatedAt,
    })),
  });
}

/** A deleted plan keeps its `externalId` until another needs it. */
export async function releasePlanExternalIds(tx: Transaction, wanted: string[]): Promise<void> {
  await tx.plan.updateMany({
    where: { externalId: { in: wanted }, deletedAt: { not: null } },
    data: { externalId: null },
  });
}
