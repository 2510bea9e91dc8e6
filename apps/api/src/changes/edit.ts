import type { Limit } from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';
import { ProblemError } from '../platform/problem';

interface Versioned {
  version: number;
  limits: unknown;
  planId?: string | null;
}

interface Edit {
  version?: number;
  limits?: Limit[] | null;
  planId?: string | null;
}

interface EditedColumns {
  version: number;
  updatedAt: Date;
  limits: Limit[] | undefined;
  limitsEditedAt?: Date;
}

/** A PATCH's value for a field whose cleared state is `empty`; undefined leaves it alone. */
export function clearedTo<Value>(value: Value | null | undefined, empty: Value): Value | undefined {
  return value === null ? empty : value;
}

/** What every edit of a tenant, plan or key writes. Throws if the edit read a stale version. */
export function editedColumns(current: Versioned, edit: Edit, now: Date): EditedColumns {
  if (edit.version !== undefined && edit.version !== current.version) {
    throw new ProblemError(
      'version_conflict',
      `This edit is of version ${edit.version}, but version ${current.version} is current.`,
    );
  }
  const limits = clearedTo(edit.limits, []);
  const limitsChange =
    (limits !== undefined && !isDeepStrictEqual(limits, current.limits)) ||
    (edit.planId !== undefined && edit.planId !== current.planId);
  return {
    version: current.version + 1,
    updatedAt: now,
    limits,
    limitsEditedAt: limitsChange ? now : undefined,
  };
}

/** What a new tenant, plan or key starts with. */
export function createdColumns(
  limits: Limit[] | null | undefined,
  now: Date,
): { limits: Limit[]; limitsEditedAt: Date; createdAt: Date; updatedAt: Date } {
  return { limits: limits ?? [], limitsEditedAt: now, createdAt: now, updatedAt: now };
}
