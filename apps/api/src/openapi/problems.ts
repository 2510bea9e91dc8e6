import { PROBLEM_STATUS, type ProblemCode, type Route, takesIdempotencyKey } from '@weir/contracts';
import { problemBody } from '../platform/http/problem.filter';
import type { JsonObject } from './schemas';

const MEANINGS: Record<ProblemCode, string> = {
  invalid_request: 'The input is not valid. `errors` names each field at fault.',
  unauthorized: 'The credential is missing, wrong or revoked.',
  invalid_credentials: 'The email or the password is wrong.',
  forbidden: "The caller's role does not allow this.",
  cross_site_request: 'A browser sent this write from another site.',
  not_found: "There is no such resource, or it is another tenant's.",
  already_exists: 'A value that must be unique is taken.',
  version_conflict: 'The resource has changed since this version was read.',
  plan_in_use: 'Keys or tenants are on this plan.',
  label_in_use: 'A limit, key, price or webhook still names this value.',
  price_list_in_use: 'A plan or tenant has this price list.',
  credit_in_use: 'The edit would take a budget that has unspent credit out of force.',
  tenant_has_keys: 'The tenant has keys that are not revoked.',
  key_revoked: 'The key is revoked, which is final.',
  too_many_keys:
    "The tenant has made as many keys as it may, or the portal as many as its link's `max`.",
  last_admin: 'The platform would be left with no admin.',
  idempotency_conflict: 'This idempotency key was used with other values.',
  reservation_closed: 'The reservation was already released, or settled at another cost.',
  reservation_expired: 'The reservation has expired.',
  link_expired: 'The link has expired or has been used.',
  body_too_large: 'The body is over the size limit.',
  unsupported_media_type: 'The body has a Content-Type that this route does not take.',
  too_many_attempts: 'There have been too many failed attempts. Wait, then try again.',
  internal_error: 'Weir failed. Its log has this request id.',
  unavailable: 'A store is not answering. Try again shortly.',
};

export const PROBLEM_MEDIA_TYPE = 'application/problem+json';
export const PROBLEM_REF = { $ref: '#/components/schemas/Problem' };

export function problemExamples(): Record<string, JsonObject> {
  const errors = [{ path: 'limits.0.capacity', message: 'Must be at least 1' }];
  return Object.fromEntries(
    Object.entries(MEANINGS).map(([code, meaning]) => {
      const body = problemBody(
        PROBLEM_STATUS[code as ProblemCode],
        code,
        meaning,
        'req_5f3a9c1e2b',
      );
      return [
        code,
        { summary: code, value: code === 'invalid_request' ? { ...body, errors } : body },
      ];
    }),
  );
}

/** A route's own problems, and those that follow from its access and its input. */
function problemsOf(route: Route): Set<ProblemCode> {
  const { method, path, access, query, body, problems = [] } = route;
  const codes = new Set<ProblemCode>(problems);
  const addIf = (condition: unknown, ...implied: ProblemCode[]): void => {
    if (condition) implied.forEach((code) => codes.add(code));
  };
  const writes = method !== 'GET';
  addIf(writes || query || path.includes(':id'), 'invalid_request');
  addIf(access !== 'public', 'unauthorized', 'forbidden');
  addIf(writes, 'cross_site_request', 'body_too_large', 'unsupported_media_type');
  addIf(path.includes(':id') || query || (body && access === 'write'), 'not_found');
  addIf(takesIdempotencyKey(route), 'idempotency_conflict');
  return codes.add('internal_error').add('unavailable');
}

export interface ProblemResponse {
  /** The same for every route that has the same codes. */
  name: string;
  description: string;
  content: JsonObject;
}

function responseWith(codes: ProblemCode[]): ProblemResponse {
  const examples = Object.fromEntries(
    codes.map((code) => [code, { $ref: `#/components/examples/${code}` }]),
  );
  return {
    name: codes.join('-'),
    description: codes.map((code) => `- \`${code}\`: ${MEANINGS[code]}`).join('\n'),
    content: { [PROBLEM_MEDIA_TYPE]: { schema: PROBLEM_REF, examples } },
  };
}

/** One response for each status, with an example of each code. */
export function problemResponses(route: Route): Map<number, ProblemResponse> {
  const codes = [...problemsOf(route)];
  return new Map(
    codes.map((code) => {
      const status = PROBLEM_STATUS[code];
      return [status, responseWith(codes.filter((other) => PROBLEM_STATUS[other] === status))];
    }),
  );
}
