import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../../access/caller';
import { ProblemError } from '../../platform/http/problem';

/** A tenant's admin may send a private plan's ceiling back as it is, and no more. */
export function guardAllowedScopes(
  caller: Caller,
  given: string[] | null | undefined,
  current: unknown,
): void {
  if (caller.tenantId === null || given === undefined || isDeepStrictEqual(given, current)) return;
  throw new ProblemError('forbidden', 'Only an admin of the platform sets allowed scopes.');
}
