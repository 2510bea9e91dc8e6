import type { Limit } from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';
import { ProblemError } from '../../platform/http/problem';
import { Prisma } from '../../platform/prisma/client';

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

interface WholeJson {
  toJSON(): unknown;
}

interface EditedColumns {
  version: number;
  updatedAt: Date;
  limits: WholeJson | undefined;
  limitsEditedAt?: Date;
}

/** A PATCH's value for a field whose cleared state is `empty`; undefined leaves it alone. */
export function clearedTo<Value>(value: Value | null | undefined, empty: Value): Value | undefined {
  return value === null ? empty : value;
}

/** A value for a JSON column that is NULL when unset; undefined leaves it alone. */
export function nullableJson<Value>(
  value: Value | null | undefined,
): Value | typeof Prisma.DbNull | undefined {
  return value === null ? Prisma.DbNull : value;
}

/** Spares a large value Prisma's walk through all its parts, which would hold up every call. */
export function wholeJson(value: unknown): WholeJson {
  return { toJSON: () => value };
}

export function requireVersion(current: { version: number }, edit: { version?: number }): void {
  if (edit.version !== undefined && edit.version !== current.version) {
    throw new ProblemError(
      'version_conflict',
      `This edit is of version ${edit.version}, but version ${current.version} is current.`,
    );
  }
}

/** What every edit of a tenant, plan or key writes. Throws if the edit read a stale version. */
export function editedColumns(current: Versioned, edit: Edit, now: Date): EditedColumns {
  requireVersion(current, edit);
  const limits = clearedTo(edit.limits, []);
  const limitsChange =
    (limits !== undefined && !isDeepStrictEqual(limits, current.limits)) ||
    (edit.planId !== undefined && edit.planId !== current.planId);
  return {
    version: current.version + 1,
    updatedAt: now,
    limits: limits && wholeJson(limits),
    limitsEditedAt: limitsChange ? now : undefined,
  };
}

/** A value given to Prisma as plain JSON, so that it can be compared with what is stored. */
export function asStored(value: unknown): unknown {
  if (value == null || value === Prisma.DbNull) return null;
  return typeof value === 'object' ? JSON.parse(JSON.stringify(value)) : value;
}

const BOOKKEEPING = ['version', 'updatedAt', 'limitsEditedAt'];

/** Whether `current` already has all that an edit would write. Such an edit leaves no trace. */
export function changesNothing(current: object, columns: object): boolean {
  return Object.entries(columns).every(([name, value]) => {
    if (value === undefined || BOOKKEEPING.includes(name)) return true;
    const stored: unknown = current[name as keyof object];
    // A list, which may be large, is plain already.
    return isDeepStrictEqual(asStored(value), Array.isArray(stored) ? stored : asStored(stored));
  });
}

/** What a new tenant, plan or key starts with. */
export function createdColumns(
  limits: Limit[] | null | undefined,
  now: Date,
): { limits: WholeJson; limitsEditedAt: Date; createdAt: Date; updatedAt: Date } {
  return { limits: wholeJson(limits ?? []), limitsEditedAt: now, createdAt: now, updatedAt: now };
}
