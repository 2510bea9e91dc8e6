import { policyName, rateLimitFields, type ReportedDecision } from './rate-limit-fields';

export interface RefusedDecision extends ReportedDecision {
  code: string;
  aboveQuota?: { meter: string; asked: number; quota: number; remaining: number };
}

export interface RefusalProblem {
  type: string;
  title: string;
  status: number;
  code: string;
  detail: string;
  'violated-policies'?: string[];
}

export interface HttpRefusal {
  status: number;
  headers: Record<string, string>;
  problem: RefusalProblem;
}

const TITLES = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  429: 'Quota exceeded',
  503: 'Service Unavailable',
};
type Meaning = [status: keyof typeof TITLES, detail: string];

const OVER_A_LIMIT: Meaning = [429, 'A limit has been reached.'];
const MEANINGS: Record<string, Meaning> = {
  rate_limited: [429, 'Too many requests. Slow down.'],
  cost_too_large: [429, 'This request costs more than the limit can ever allow.'],
  budget_exhausted: [429, 'The quota is used up.'],
  concurrency_limited: [429, 'Too many requests are running at once.'],
  key_unknown: [401, 'Send a valid API key in X-API-Key or as a bearer token.'],
  key_disabled: [401, 'The API key is disabled.'],
  key_revoked: [401, 'The API key has been revoked.'],
  key_expired: [401, 'The API key has expired.'],
  tenant_suspended: [403, 'The account is suspended.'],
  scope_missing: [403, 'The API key does not allow this.'],
  unpriced: [403, 'This request has no price, so it is not allowed.'],
  unavailable: [503, 'The request could not be checked. Try again shortly.'],
};
const QUOTA_EXCEEDED = 'https://iana.org/assignments/http-problem-types#quota-exceeded';

function refusalOf(code: string, [status, detail]: Meaning): HttpRefusal {
  return {
    status,
    headers: { 'content-type': 'application/problem+json; charset=utf-8' },
    problem: { type: 'about:blank', title: TITLES[status], status, code, detail },
  };
}

export function badRequest(detail: string): HttpRefusal {
  return refusalOf('invalid_request', [400, detail]);
}

/**
 * A refused decision, or with none a missing key, as the end client should get it: with nothing of
 * the tenant or the service.
 */
export function httpRefusal(decision?: RefusedDecision): HttpRefusal {
  const code = decision?.code ?? 'key_unknown';
  const { status, headers, problem } = refusalOf(code, MEANINGS[code] ?? OVER_A_LIMIT);
  if (decision) Object.assign(headers, rateLimitFields(decision));
  if (decision?.aboveQuota) {
    const { meter, asked, quota, remaining } = decision.aboveQuota;
    const unit = meter === 'permits' ? '' : ` ${meter}`;
    problem.detail = `This request asks for ${asked}${unit}, which is more than the whole quota of ${quota}. What is left is ${remaining}.`;
  }
  if (status === 401) headers['www-authenticate'] = 'Bearer';
  if (status === 429 && decision) {
    problem.type = QUOTA_EXCEEDED;
    problem['violated-policies'] = decision.limits
      .filter(({ exceeded, mode }) => exceeded && mode !== 'shadow')
      .map(policyName);
  }
  return { status, headers, problem };
}
