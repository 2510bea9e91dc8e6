import { type CompactDecisions, expand } from '@weir/http';
import { type FieldError, WeirError } from '../errors';
import type { Decision } from '../types';

export interface BatchRoute {
  path: string;
  /** The body's field that lists the calls. */
  list: string;
  /** Reads the path of a field error as the call's index and the caller's own path. */
  errorPath: RegExp;
}

export const CHECKS: BatchRoute = {
  path: '/v1/check/batch',
  list: 'checks',
  errorPath: /^checks\.(\d+)(?:\.(.*))?$/s,
};

export const CALLS: BatchRoute = {
  path: '/v1/calls',
  list: 'calls',
  errorPath: /^calls\.(\d+)(?:\.\w+)?(?:\.(.*))?$/s,
};

interface Batched {
  json: string;
  /** The key or tenant whose limits apply, for a check. */
  subject?: string;
  mayMerge?: boolean;
}

/** A batch tells only the code of what a call's own route answers as a problem. */
const PROBLEMS = new Map<string, [status: number, message: string]>([
  [
    'idempotency_conflict',
    [409, 'This idempotencyKey was used with another cost or other labels.'],
  ],
  ['not_found', [404, 'There is no such reservation.']],
  ['reservation_closed', [409, 'The reservation was already settled or released.']],
  ['reservation_expired', [409, 'The reservation has expired.']],
]);

/** Gathers checks that are alike. None overtakes a different check of the same key. */
export function groupsOf<Call extends Batched>(batch: Call[]): Call[][] {
  const groups: Call[][] = [];
  const latest = new Map<string | undefined, Call[]>();
  for (const call of batch) {
    const group = latest.get(call.subject);
    if (group && call.mayMerge && group[0]!.json === call.json) group.push(call);
    else latest.set(call.subject, groups[groups.push([call]) - 1]!);
  }
  return groups;
}

export function bodyOf({ list }: BatchRoute, groups: Batched[][], size: number): string {
  const calls = `"${list}":[${groups.map((group) => group[0]!.json).join(',')}]`;
  if (groups.length === size) return `{${calls}}`;
  return `{${calls},"counts":[${groups.map(({ length }) => length).join(',')}]}`;
}

export function decisionsIn(body: unknown, count: number, url: string): Decision[] {
  const answer = body as CompactDecisions | undefined;
  if (answer?.rows?.length !== count) {
    throw new WeirError(`${url} did not answer with decisions`, { code: 'unexpected_response' });
  }
  return expand(answer) as Decision[];
}

export function problemIn({ allowed, code }: Decision): WeirError | undefined {
  const problem = allowed ? undefined : PROBLEMS.get(code);
  return problem && new WeirError(problem[1], { code, status: problem[0] });
}

/** A 400 as the error of each group at fault, by its index. */
export function errorsByGroup(route: BatchRoute, error: WeirError): Map<number, WeirError> {
  const byGroup = new Map<number, FieldError[]>();
  for (const { path, message } of error.errors) {
    const [, index, field = ''] = route.errorPath.exec(path) ?? [];
    if (index === undefined) continue;
    byGroup.set(Number(index), [...(byGroup.get(Number(index)) ?? []), { path: field, message }]);
  }
  const { code, status, requestId } = error;
  return new Map(
    [...byGroup].map(([index, errors]) => {
      const message = errors.map((fault) => `${fault.path}: ${fault.message}`).join('; ');
      return [index, new WeirError(message, { code, status, requestId, errors })];
    }),
  );
}
