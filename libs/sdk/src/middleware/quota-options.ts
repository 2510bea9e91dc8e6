import { isCost } from '../decisions/cost';
import { FUNCTION, isMapOf, orNull, type Rule, type Rules, wholeNumber } from '../option-rules';
import type { Cost, LabelsInput, Subject } from '../types';

type FromRequest<Request, More extends unknown[], Value> = (
  request: Request,
  ...more: More
) => Value | Promise<Value>;

/** `More` is what a framework passes to an option's function after the request. */
export interface QuotaOptions<Request, More extends unknown[] = []> {
  /** Default 1 permit. */
  cost?: Cost | FromRequest<Request, More, Cost>;
  /** A scope that the key must have. */
  scope?: string | FromRequest<Request, More, string>;
  /** What limits and reports can follow, such as `{ ip, user }`. */
  labels?: LabelsInput | FromRequest<Request, More, LabelsInput>;
  /** Delay a request by up to this long instead of refusing it. */
  maxWaitMs?: number;
  /**
   * Whether budgets pay for a response with this status, such as `(status) => status < 500`.
   * Buckets pay for every request, and a client that hangs up before the status pays in full.
   */
  chargeIf?: (status: number) => boolean | Promise<boolean>;
  /**
   * Who is calling: a key's secret, `{ keyId }` or `{ tenantId }`; nothing is a 401.
   * Default: `X-API-Key`, else `Authorization: Bearer`.
   */
  identify?: FromRequest<Request, More, string | Subject | null | undefined>;
}

const MAX_LABELS = 8;
const MAX_LABEL_LENGTH = 256;
const MAX_SCOPE_LENGTH = 200;

function isLabelValue(value: unknown): boolean {
  if (typeof value === 'string') return [...value].length <= MAX_LABEL_LENGTH;
  return value == null || Number.isSafeInteger(value);
}

function orFunction(wanted: string, accepts: Rule['accepts']): Rule {
  return {
    wanted: `${wanted}, or a function of the request that gives that`,
    accepts: (value) => FUNCTION.accepts(value) || accepts(value),
  };
}

export const QUOTA_RULES: Rules<QuotaOptions<never>> = {
  cost: orFunction('a whole number from 0, such numbers by meter as in { tokens: 5 }', isCost),
  scope: orFunction(
    "one scope's name",
    (scope) => typeof scope === 'string' && scope !== '' && scope.length <= MAX_SCOPE_LENGTH,
  ),
  labels: orFunction(
    `up to ${MAX_LABELS} strings or integers by name as in { route: 'search' }`,
    (labels) => isMapOf(labels, MAX_LABELS, isLabelValue),
  ),
  maxWaitMs: wholeNumber(0, 60_000),
  chargeIf: orNull(FUNCTION),
  identify: orNull(FUNCTION),
};
