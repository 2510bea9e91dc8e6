import type { BodyOf, Routes } from '@weir/contracts';
import { createdColumns, editedColumns, nullableJson } from '../../catalog/changes/edit';
import type { Transaction } from '../../platform/postgres/database';
import type { Plan as PlanRow, Prisma } from '../../platform/prisma/client';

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
    allowedScopes: nullableJson(edit.allowedScopes),
  };
}

export async function keepVersions(tx: Transaction, plans: PlanRow[]): Promise<void> {
  await tx.planVersion.createMany({
    data: plans.map(({ id, version, name, limits, updatedAt }) => ({
      planId: id,
      version,
      name,
      limits: limits as Prisma.InputJsonArray,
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
