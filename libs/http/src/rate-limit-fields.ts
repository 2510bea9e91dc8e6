/** The part of a limit's status that headers are made from. */
export interface ReportedLimit {
  name: string;
  owner: string;
  kind: string;
  /** Null for a budget with no ceiling. */
  quota: number | null;
  remaining: number | null;
  resetMs: number | null;
  exceeded: boolean;
  mode?: string;
  windowMs?: number;
  nextMs?: number;
  meter?: string;
  skipped?: boolean;
  overflowTo?: string | null;
}

export interface ReportedDecision {
  retryAfterMs: number | null;
  limits: readonly ReportedLimit[];
}

const MAX_FIELD_INTEGER = 999_999_999_999_999;
/** Of both fields together. Node's clients take 16 KiB of headers in all. */
const MAX_FIELDS_LENGTH = 12_000;
/** So many limits fit in that, however long their names and figures. */
const ALWAYS_FIT = 32;

const integer = (value: number | null): number =>
  Math.min(Math.max(value ?? 0, 0), MAX_FIELD_INTEGER);
const seconds = (ms: number): number => integer(Math.ceil(ms / 1000));

/** A limit's name in headers and in a problem's `violated-policies`. */
export function policyName({ name, owner }: ReportedLimit): string {
  return owner === 'tenant' ? `tenant.${name}` : name;
}

function policyParameters({ kind, quota, windowMs, meter = 'permits' }: ReportedLimit): string {
  if (kind === 'concurrency') return `;q=${integer(quota)};qu="concurrent-requests"`;
  const unit = meter === 'permits' ? '' : `;qu="${meter}"`;
  const window = windowMs ? `;w=${seconds(windowMs)}` : '';
  return `;q=${integer(quota)}${unit}${window}`;
}

/** Draft 10 names the two figures `r` and `t`, draft 12 `a` and `w`. Each ignores the other's. */
function stateParameters(limit: ReportedLimit, retryAfterMs: number | null): string {
  const remaining = integer(limit.remaining);
  const moreInMs = limit.nextMs ?? limit.resetMs;
  if (moreInMs === null) return `;r=${remaining};a=${remaining}`;
  const boundedMs = limit.exceeded && retryAfterMs ? Math.min(moreInMs, retryAfterMs) : moreInMs;
  const window = seconds(boundedMs);
  return `;r=${remaining};t=${window};a=${remaining};w=${window}`;
}

const overflowsInto = (from: ReportedLimit, to: ReportedLimit): boolean =>
  from.overflowTo === to.name && from.owner === to.owner;

/** A budget with those that it overflows into: their sums, and the soonest of their resets. */
function wholeChain(first: ReportedLimit, limits: readonly ReportedLimit[]): ReportedLimit {
  const next = first.overflowTo && limits.find((limit) => overflowsInto(first, limit));
  if (!next) return first;
  const rest = wholeChain(next, limits);
  const resets = [first.resetMs, rest.resetMs].filter((ms) => ms !== null);
  return {
    ...first,
    quota: rest.quota === null ? null : integer(first.quota) + integer(rest.quota),
    remaining: integer(first.remaining) + integer(rest.remaining),
    resetMs: resets.length > 0 ? Math.min(...resets) : null,
  };
}

function withChainsJoined(limits: readonly ReportedLimit[]): readonly ReportedLimit[] {
  if (!limits.some((limit) => limit.overflowTo)) return limits;
  return limits
    .filter((limit) => !limits.some((other) => overflowsInto(other, limit)))
    .map((first) => wholeChain(first, limits));
}

function fieldsOf(limits: ReportedLimit[], retryAfterMs: number | null): [string, string] {
  let policies = '';
  let states = '';
  for (const limit of limits) {
    const item = `${policies && ', '}"${policyName(limit)}"`;
    policies += item + policyParameters(limit);
    states += item + stateParameters(limit, retryAfterMs);
  }
  return [policies, states];
}

const shareLeft = ({ exceeded, remaining, quota }: ReportedLimit): number =>
  exceeded ? -1 : integer(remaining) / Math.max(quota ?? 0, 1);

/**
 * A decision's `RateLimit`, `RateLimit-Policy` and `Retry-After` headers, by lower-case name, as in
 * draft-ietf-httpapi-ratelimit-headers. Names of limits and meters need no escaping.
 */
export function rateLimitFields({
  limits,
  retryAfterMs,
}: ReportedDecision): Record<string, string> {
  const shown = withChainsJoined(limits).filter(
    ({ mode, skipped, quota }) => mode !== 'shadow' && !skipped && quota !== null,
  );
  let [policies, states] = fieldsOf(shown, retryAfterMs);
  if (policies.length + states.length > MAX_FIELDS_LENGTH) {
    const tightest = shown.sort((one, other) => shareLeft(one) - shareLeft(other));
    [policies, states] = fieldsOf(tightest.slice(0, ALWAYS_FIT), retryAfterMs);
  }
  const fields: Record<string, string> = policies
    ? { ratelimit: states, 'ratelimit-policy': policies }
    : {};
  if (retryAfterMs) fields['retry-after'] = String(seconds(retryAfterMs));
  return fields;
}
