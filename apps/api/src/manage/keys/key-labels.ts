import type { Labels } from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../../access/caller';
import { ProblemError } from '../../platform/http/problem';
import { Prisma } from '../../platform/prisma/client';

/** Only the platform changes a key's labels: they choose which of its tenant's balances pay. */
export function labelsColumn(
  caller: Caller,
  given: Labels | null | undefined,
  current: Labels = {},
): Labels | typeof Prisma.DbNull | undefined {
  const labels = given ?? {};
  if (given === undefined || isDeepStrictEqual(labels, current)) return undefined;
  if (caller.tenantId !== null) {
    throw new ProblemError('forbidden', "Only the platform's admins set a key's labels.");
  }
  return Object.keys(labels).length > 0 ? labels : Prisma.DbNull;
}
