import {
  type Decision,
  DECISION_STATUS,
  type DecisionCode,
  type GateSettings,
  type Problem,
} from '@weir/contracts';
import { policyName } from '@weir/sdk/rate-limit-fields';
import { problemBody } from '../platform/problem.filter';

const QUOTA_EXCEEDED = 'https://iana.org/assignments/http-problem-types#quota-exceeded';
const BAD_KEY: DecisionCode[] = ['key_unknown', 'key_disabled', 'key_revoked', 'key_expired'];

const DETAILS: Partial<Record<DecisionCode, string>> = {
  key_unknown: 'Send a valid API key in X-API-Key or as a bearer token.',
  key_disabled: 'This API key is disabled.',
  key_revoked: 'This API key has been revoked.',
  key_expired: 'This API key has expired.',
  tenant_suspended: 'This account is suspended.',
  scope_missing: 'This API key may not be used here.',
  rate_limited: 'Too many requests. Slow down and try again.',
  cost_too_large: 'This request costs more than the rate limit ever allows.',
  budget_exhausted: 'The allowance is used up.',
  concurrency_limited: 'Too many requests are in progress.',
};

/** A refusal as the end client should see it: nothing of the tenant or the gateway. */
export function gateRefusal(
  { code, limits }: Decision,
  gate: GateSettings,
  requestId: string,
): Problem {
  const overQuota = DECISION_STATUS[code] === 429;
  const status = overQuota
    ? (gate.refusalStatus ?? 429)
    : BAD_KEY.includes(code)
      ? 401
      : DECISION_STATUS[code];
  const detail = DETAILS[code] ?? 'The request cannot be checked now. Try again shortly.';
  const problem = problemBody(status, code, detail, requestId);
  if (overQuota) {
    const violated = limits.filter(({ exceeded, mode }) => exceeded && mode !== 'shadow');
    problem.type = QUOTA_EXCEEDED;
    problem.title = 'Quota exceeded';
    problem['violated-policies'] = violated.map(policyName);
  }
  return problem;
}
