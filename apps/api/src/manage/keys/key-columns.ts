import type { BodyOf, Key, Routes } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { hintOf } from '../../access/secret-hint';
import {
  changesNothing,
  clearedTo,
  createdColumns,
  editedColumns,
} from '../../catalog/changes/edit';
import { planColumns } from '../../catalog/changes/next-plan';
import type { Prisma } from '../../platform/prisma/client';
import { labelsColumn } from './key-labels';

interface Circumstances {
  caller: Caller;
  /** The column of the key's tenant. */
  calendar: unknown;
  now: Date;
}

function timeOf(time: string | null | undefined): Date | null | undefined {
  return time == null ? time : new Date(time);
}

export function newKeyColumns(
  { id, tenantId, secret }: { id: string; tenantId: string; secret: string },
  input: BodyOf<Routes['createKey']>,
  { caller, calendar, now }: Circumstances,
): Prisma.KeyCreateManyInput {
  return {
    id,
    tenantId,
    name: input.name,
    externalId: input.externalId,
    hint: hintOf(secret),
    ...planColumns(null, input, calendar, now),
    scopes: input.scopes ?? [],
    expiresAt: timeOf(input.expiresAt),
    metadata: (input.metadata ?? {}) as Prisma.InputJsonObject,
    status: input.status ?? 'active',
    madeInPortal: caller.type === 'portal',
    labels: labelsColumn(caller, input.labels),
    ...createdColumns(input.limits, now),
  };
}

/** Undefined if the edit changes nothing. */
export function editedKeyColumns(
  before: Key,
  edit: BodyOf<Routes['updateKey']>,
  { caller, calendar, now }: Circumstances,
): Prisma.KeyUncheckedUpdateInput | undefined {
  const { nextPlan, ...fields } = { ...edit, ...planColumns(before.planId, edit, calendar, now) };
  const columns = {
    ...fields,
    ...editedColumns(before, fields, now),
    scopes: clearedTo(edit.scopes, []),
    labels: labelsColumn(caller, edit.labels, before.labels),
    expiresAt: timeOf(edit.expiresAt),
    metadata: clearedTo(edit.metadata, {}) as Prisma.InputJsonObject | undefined,
  };
  const schedule = { nextPlanId: before.nextPlan?.planId, nextPlanAt: before.nextPlan?.at };
  return changesNothing({ ...before, ...schedule }, columns) ? undefined : columns;
}
