import {
  type Decision,
  DECISION_STATUS,
  type DecisionCode,
  type LimitStatus,
} from '@weir/contracts';
import { BUCKET_STATUS, BUDGET_STATUS, OWNER_IDS } from './samples';
import type { JsonObject } from './schemas';

type RefusalCode = Exclude<DecisionCode, 'ok' | 'idempotency_conflict'>;

function over(limit: LimitStatus, retryAfterMs: number | null): Partial<Decision> {
  return { ...OWNER_IDS, retryAfterMs, limits: [{ ...limit, exceeded: true }] };
}

const SLOTS_STATUS: LimitStatus = {
  name: 'streams',
  owner: 'key',
  kind: 'concurrency',
  quota: 2,
  remaining: 0,
  resetMs: null,
  exceeded: true,
};

/** What each refusal means, and the fields of an example. */
const REFUSALS: Record<RefusalCode, [meaning: string, fields: Partial<Decision>]> = {
  rate_limited: [
    'A bucket has too few permits.',
    over({ ...BUCKET_STATUS, remaining: 0, resetMs: 5000 }, 500),
  ],
  cost_too_large: ["The cost is above a bucket's capacity.", over(BUCKET_STATUS, null)],
  budget_exhausted: [
    'A budget has too little left.',
    over({ ...BUDGET_STATUS, remaining: 0 }, BUDGET_STATUS.resetMs),
  ],
  concurrency_limited: ['No slot is free.', over(SLOTS_STATUS, 30_000)],
  too_many_holds: ['The tenant is at its cap of open reservations.', OWNER_IDS],
  too_many_records: ['No call gets this now. Past usage may have it.', OWNER_IDS],
  too_many_balances: ['A limit with per is at its cap of balances.', OWNER_IDS],
  key_unknown: ["There is no such key, or it is another tenant's.", {}],
  key_disabled: ['The key is disabled.', OWNER_IDS],
  key_revoked: ['The key is revoked.', OWNER_IDS],
  key_expired: ['The key has expired.', OWNER_IDS],
  tenant_suspended: ['The tenant is suspended.', OWNER_IDS],
  scope_missing: ['The key does not have the scope.', OWNER_IDS],
  unpriced: ["The tenant's price list has no rate for a meter that the call uses.", OWNER_IDS],
  unavailable: ['Weir cannot decide now. Nothing was charged.', {}],
};

export const textHeader = (description: string): JsonObject => ({
  description,
  schema: { type: 'string' },
});

export const RATE_LIMIT_HEADERS = {
  RateLimit: textHeader('What is left of each limit, such as `"rate";r=9;t=1;a=9;w=1`'),
  'RateLimit-Policy': textHeader('Each limit, such as `"rate";q=10;w=5`'),
  'Retry-After': textHeader('Seconds to wait, where waiting can help'),
};

export function refusalExamples(): Record<string, JsonObject> {
  return Object.fromEntries(
    Object.entries(REFUSALS).map(([code, [, fields]]) => [
      `decision_${code}`,
      { summary: code, value: { allowed: false, code, retryAfterMs: null, limits: [], ...fields } },
    ]),
  );
}

/** The refusals that have this status, as a response's description and examples. */
export function refusalsWith(status: number): { description: string; examples: JsonObject } {
  const codes = (Object.keys(REFUSALS) as RefusalCode[]).filter(
    (code) => DECISION_STATUS[code] === status,
  );
  return {
    description: codes.map((code) => `- \`${code}\` (a decision): ${REFUSALS[code][0]}`).join('\n'),
    examples: Object.fromEntries(
      codes.map((code) => [code, { $ref: `#/components/examples/decision_${code}` }]),
    ),
  };
}
