/** The HTTP status of every decision code. */
export const DECISION_STATUS = {
  ok: 200,
  rate_limited: 429,
  cost_too_large: 429,
  budget_exhausted: 429,
  concurrency_limited: 429,
  too_many_holds: 429,
  too_many_records: 429,
  too_many_balances: 429,
  key_unknown: 403,
  key_disabled: 403,
  key_revoked: 403,
  key_expired: 403,
  tenant_suspended: 403,
  scope_missing: 403,
  unpriced: 403,
  // A decision only inside a batch; a single call gets it as a problem.
  idempotency_conflict: 409,
  unavailable: 503,
} as const;
export type DecisionCode = keyof typeof DECISION_STATUS;

/** The HTTP status of every problem code. */
export const PROBLEM_STATUS = {
  invalid_request: 400,
  unauthorized: 401,
  invalid_credentials: 401,
  forbidden: 403,
  cross_site_request: 403,
  not_found: 404,
  already_exists: 409,
  version_conflict: 409,
  plan_in_use: 409,
  price_list_in_use: 409,
  credit_in_use: 409,
  label_in_use: 409,
  tenant_has_keys: 409,
  key_revoked: 409,
  too_many_keys: 409,
  last_admin: 409,
  idempotency_conflict: 409,
  reservation_closed: 409,
  reservation_expired: 409,
  link_expired: 410,
  body_too_large: 413,
  unsupported_media_type: 415,
  too_many_attempts: 429,
  internal_error: 500,
  unavailable: 503,
} as const;
export type ProblemCode = keyof typeof PROBLEM_STATUS;
