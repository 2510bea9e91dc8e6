import {
  type ChargeRequest,
  type CheckRequest,
  DAY_MS,
  type SubjectReference,
} from '@weir/contracts';
import {
  type Amounts,
  callAmounts,
  type Details,
  fingerprintOf,
  namedAmounts,
  type Once,
  type Operation,
} from '@weir/engine';
import type { Reference } from '../directory/lookup-query';
import { barOn, isDeleted } from '../directory/standing';
import type { Subject } from '../directory/subject';
import { type Call, operationOn } from '../metering/call';
import { sha256 } from '../platform/ids';

const KEEP_CHECK_MS = 600_000;

export function referenceOf({ key, keyId, tenantId }: SubjectReference): Reference {
  if (key !== undefined) return { kind: 'secret', value: sha256(key) };
  return keyId === undefined ? { kind: 'tenant', value: tenantId! } : { kind: 'key', value: keyId };
}

function onceFor(
  verb: 'check' | 'reserve' | 'charge',
  subject: Subject,
  idempotencyKey: string | undefined,
  cost: Amounts,
): Once | undefined {
  if (idempotencyKey === undefined) return undefined;
  return {
    id: `${verb}:${(subject.key ?? subject.tenant).id}:${idempotencyKey}`,
    fingerprint: fingerprintOf(cost),
    keepMs: verb === 'charge' ? DAY_MS : KEEP_CHECK_MS,
  };
}

/** A check, or with `holdFor` a reservation. */
export class CheckCall implements Call {
  readonly reference: Reference;
  private readonly cost: Amounts;
  private readonly scope?: string;
  private readonly maxWaitMs?: number;
  private readonly idempotencyKey?: string;

  /** Copies what it needs, so that the parsed body can be collected while the call waits. */
  constructor(
    request: CheckRequest,
    private readonly holdFor?: (subject: Subject, cost: Amounts, nowMs: number) => Details,
  ) {
    this.reference = referenceOf(request);
    this.cost = callAmounts(request.cost);
    this.scope = request.scope;
    this.maxWaitMs = request.maxWaitMs;
    this.idempotencyKey = request.idempotencyKey;
  }

  operationFor(subject: Subject, nowMs: number): Operation | undefined {
    if (isDeleted(subject)) return undefined;
    const { cost, holdFor, scope, maxWaitMs, idempotencyKey } = this;
    const code = barOn(subject, scope, nowMs);
    if (code) return operationOn(subject, 'refuse', cost, { code });

    const verb = holdFor ? 'reserve' : 'check';
    const once = onceFor(verb, subject, idempotencyKey, cost);
    const isPlain = !holdFor && !once && maxWaitMs === undefined;
    const details = isPlain ? undefined : { maxWaitMs, once, ...holdFor?.(subject, cost, nowMs) };
    return operationOn(subject, verb, cost, details);
  }
}

/** The cost has been incurred, so it is recorded whatever the key's status has become. */
export function chargeCall(request: ChargeRequest): Call {
  const cost = namedAmounts(request.cost);
  return {
    reference: referenceOf(request),
    operationFor(subject): Operation | undefined {
      if (isDeleted(subject)) return undefined;
      const once = onceFor('charge', subject, request.idempotencyKey, cost);
      return operationOn(subject, 'charge', cost, once && { once });
    },
  };
}
