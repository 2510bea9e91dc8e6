import {
  badRequest,
  couldBeKey,
  type HeaderSource,
  type HttpRefusal,
  httpRefusal,
  isPreflight,
  keyFromHeaders,
  rateLimitFields,
} from '@weir/http';
import type { HeldCall } from '../decisions/reservation';
import type { WeirError } from '../errors';
import { checkOptions, IDENTIFIER } from '../option-rules';
import { sleep } from '../transport/waiting';
import type { CheckRequest, Decision, Subject } from '../types';
import type { Finish } from './charge-by-status';
import type { Exchange } from './exchange';
import { QUOTA_RULES, type QuotaOptions } from './quota-options';

/** What the middleware needs of a `Weir`. */
export interface Checker {
  check(request: CheckRequest): Promise<Decision>;
  hold(request: CheckRequest): Promise<HeldCall>;
}

type Refusal = { allowed: false } & HttpRefusal;
type Admission =
  { allowed: true; decision: Decision; headers: Record<string, string>; finish?: Finish } | Refusal;

interface Incoming {
  method?: string;
  headers: HeaderSource;
}

const PREFLIGHT_DETAIL =
  "This is a CORS preflight, which never has a key. Answer it in CORS middleware that comes before Weir's.";

export function checkSetUp(weir: Checker, options: object): void {
  if (typeof weir?.check !== 'function') {
    throw new TypeError('Weir: the first argument must be the client, from new Weir()');
  }
  checkOptions(options, QUOTA_RULES);
}

function subjectOf(identity: string | Subject | null | undefined): Subject | undefined {
  if (typeof identity === 'string') return couldBeKey(identity) ? { key: identity } : undefined;
  // Only these fields, in case the object was parsed from the request and names a cost too.
  const { key, keyId, tenantId } = identity ?? {};
  return key || keyId || tenantId ? { key, keyId, tenantId } : undefined;
}

function unidentified(request: Incoming): Refusal {
  const refusal = httpRefusal();
  if (isPreflight(request)) refusal.problem.detail = PREFLIGHT_DETAIL;
  return { allowed: false, ...refusal };
}

/** A label's value comes from the client, and so a bad one is a 400. Any other fault is ours. */
function refusalForFailure(cause: Partial<WeirError>): Refusal {
  const { errors = [], message = '' } = cause;
  const isOfValue = ({ path }: { path: string }): boolean =>
    path.startsWith('labels.') && IDENTIFIER.test(path.slice('labels.'.length));
  if (errors.length > 0 && errors.every(isOfValue)) {
    return { allowed: false, ...badRequest(message) };
  }
  // Frameworks answer with an error's `status`, and Weir's 401 is about our token, not their key.
  throw new Error(`The quota check failed: ${message}`, { cause });
}

function admissionOf(decision: Decision, finish?: Finish): Admission {
  return decision.allowed
    ? { allowed: true, decision, headers: rateLimitFields(decision), finish }
    : { allowed: false, ...httpRefusal(decision) };
}

async function decide<Request extends Incoming, More extends unknown[]>(
  weir: Checker,
  { cost, scope, labels, maxWaitMs, chargeIf, identify }: QuotaOptions<Request, More>,
  [request, ...more]: [Request, ...More],
): Promise<Admission> {
  const identity = identify ? await identify(request, ...more) : keyFromHeaders(request.headers);
  const subject = subjectOf(identity);
  if (!subject) return unidentified(request);

  const check = {
    ...subject,
    cost: typeof cost === 'function' ? await cost(request, ...more) : cost,
    scope: typeof scope === 'function' ? await scope(request, ...more) : scope,
    labels: typeof labels === 'function' ? await labels(request, ...more) : labels,
    maxWaitMs,
  };
  if (!chargeIf) return weir.check(check).then(admissionOf, refusalForFailure);
  return weir
    .hold(check)
    .then(
      ({ decision, finish }) =>
        admissionOf(decision, (status) => finish(() => status === undefined || chargeIf(status))),
      refusalForFailure,
    );
}

/**
 * Decides one HTTP request, whatever the framework, and waits out its place in the queue.
 * Undefined means that the request ended meanwhile, so there is nothing to run or to send.
 */
export async function admit<Request extends Incoming, More extends unknown[]>(
  weir: Checker,
  options: QuotaOptions<Request, More>,
  exchange: Exchange,
  ...args: [request: Request, ...more: More]
): Promise<Admission | undefined> {
  const admission = await decide(weir, options, args);
  if (!admission.allowed) return exchange.isAnswered() ? undefined : admission;
  const { decision, finish } = admission;
  if (finish) void exchange.whenOver?.().then(() => finish(exchange.status()));
  if (decision.waitMs) await sleep(decision.waitMs);
  const hasEnded = exchange.isAnswered() || (decision.waitMs && exchange.isAbandoned());
  if (!hasEnded) return admission;
  if (!exchange.whenOver) await finish?.(exchange.status());
  return undefined;
}
