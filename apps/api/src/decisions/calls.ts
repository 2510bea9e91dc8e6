import {
  type ChargeRequest,
  type CheckRequest,
  type Cost,
  DAY_MS,
  type Labels,
  type SubjectReference,
} from '@weir/contracts';
import {
  type Action,
  type Amounts,
  callAmounts,
  digestOf,
  fingerprintOf,
  type Idempotency,
  miscasedIn,
  namedAmounts,
  type Operation,
  priceCost,
  pricesFor,
  recordIdOf,
  type Reserving,
  resolve,
  resolvePriced,
} from '@weir/engine';
import { isChargeable, isDeleted, pricesInForce, refusalFor } from '../catalog/owners/eligibility';
import { pricesName, type Reference } from '../catalog/owners/lookup-query';
import type { Subject } from '../catalog/owners/subject';
import { invalidField } from '../platform/http/problem';
import { sha256 } from '../platform/ids';
import { type Call, labelsInForce } from './metering/call';
import type { HoldPricing } from './reservation-ids.service';

const KEEP_CHECK_MS = 600_000;
/** Shared, so that a batch sends it once. */
const PLAIN_CHECK: Action = { verb: 'check' };

export function referenceOf({ key, keyId, tenantId }: SubjectReference): Reference {
  if (key !== undefined) return { kind: 'secret', value: sha256(key) };
  return keyId === undefined ? { kind: 'tenant', value: tenantId! } : { kind: 'key', value: keyId };
}

/** A retry may come from another address, so `ip` makes no difference. */
export function labelsFingerprint({ ip, ...labels }: Labels = {}): string {
  const entries = Object.entries(labels).sort(([one], [other]) => (one < other ? -1 : 1));
  return entries.length === 0 ? '' : ` ${digestOf(JSON.stringify(entries))}`;
}

function idempotencyFor(
  verb: 'check' | 'reserve' | 'charge',
  subject: Subject,
  idempotencyKey: string | undefined,
  cost: Amounts,
  labels: Labels | undefined,
): Idempotency | undefined {
  if (idempotencyKey === undefined) return undefined;
  return {
    id: recordIdOf(`${verb}:${(subject.key ?? subject.tenant).id}:${idempotencyKey}`),
    fingerprint: fingerprintOf(cost) + labelsFingerprint(labels),
    keepMs: verb === 'charge' ? DAY_MS : KEEP_CHECK_MS,
  };
}

/** Only before the work. A cost that has been incurred is recorded, and counted by that limit. */
function refuseMiscasedMeter(subject: Subject, cost: Amounts, nowMs: number): void {
  for (const [{ name, meter, mode }, named] of miscasedIn(cost, subject, nowMs)) {
    if (mode === 'shadow') continue;
    const message = `Differs only in case from the meter "${meter}", which the limit "${name}" counts`;
    throw invalidField(`cost.${named}`, message);
  }
}

type HoldMaker = (
  subject: Subject,
  cost: Amounts,
  labels: Labels | undefined,
  nowMs: number,
  pricing: HoldPricing | undefined,
) => Reserving;

/** A check, or `count` like ones, or with `makeHold` a reservation. */
export class CheckCall implements Call {
  readonly reference: Reference;
  readonly isCounted = true;
  readonly idempotencyKey?: string;
  private readonly sent?: Cost;
  private readonly cost: Amounts;
  private readonly labels?: Labels;
  private readonly scope?: string;
  private readonly maxWaitMs?: number;

  /** Copies what it needs, so that the parsed body can be collected while the call waits. */
  constructor(
    request: CheckRequest,
    readonly count: number = 1,
    private readonly makeHold?: HoldMaker,
  ) {
    this.reference = referenceOf(request);
    this.sent = request.cost;
    this.cost = callAmounts(request.cost);
    this.labels = request.labels;
    this.scope = request.scope;
    this.maxWaitMs = request.maxWaitMs;
    this.idempotencyKey = request.idempotencyKey;
  }

  get keepsRecord(): boolean {
    return this.idempotencyKey !== undefined || this.makeHold !== undefined;
  }

  get mayBeInvalid(): boolean {
    return this.sent !== undefined || this.makeHold !== undefined;
  }

  times(count: number): Call {
    return Object.assign(Object.create(CheckCall.prototype) as CheckCall, this, { count });
  }

  operationFor(subject: Subject, nowMs: number): Operation | undefined {
    if (isDeleted(subject)) return undefined;
    const labels = labelsInForce(subject.key?.labels, this.labels);
    const { cost, count } = this;
    const code = refusalFor(subject, this.scope, nowMs);
    if (code) return resolve(subject, { verb: 'refuse', code, count }, cost, labels, nowMs);
    refuseMiscasedMeter(subject, cost, nowMs);
    const prices = pricesInForce(subject, nowMs);
    const quoted = priceCost(pricesFor(prices, this.sent), cost, labels, nowMs);
    const pricing = this.makeHold && prices && { list: pricesName(prices), priced: quoted.priced };
    const action = this.actionFor(subject, labels, nowMs, pricing);
    return resolvePriced(subject, action, quoted, labels, nowMs);
  }

  private actionFor(
    subject: Subject,
    labels: Labels | undefined,
    nowMs: number,
    pricing: HoldPricing | undefined,
  ): Action {
    const { cost, count, makeHold, maxWaitMs, idempotencyKey } = this;
    if (count > 1) return { verb: 'check', count };

    const verb = makeHold ? 'reserve' : 'check';
    const idempotency = idempotencyFor(verb, subject, idempotencyKey, cost, this.labels);
    if (makeHold)
      return { maxWaitMs, idempotency, ...makeHold(subject, cost, labels, nowMs, pricing) };
    if (!idempotency && maxWaitMs === undefined) return PLAIN_CHECK;
    return { verb: 'check', maxWaitMs, idempotency };
  }
}

/** The cost has been incurred, so it is recorded whatever has become of the key or its secret. */
export function chargeCall(request: ChargeRequest): Call {
  const { idempotencyKey, labels } = request;
  const cost = namedAmounts(request.cost);
  return {
    reference: referenceOf(request),
    takesRetiredSecret: true,
    mayBeInvalid: true,
    keepsRecord: idempotencyKey !== undefined,
    idempotencyKey,
    operationFor(subject, nowMs): Operation | undefined {
      if (!isChargeable(subject, nowMs)) return undefined;
      const idempotency = idempotencyFor('charge', subject, idempotencyKey, cost, labels);
      const inForce = labelsInForce(subject.key?.labels, labels);
      const prices = pricesFor(pricesInForce(subject, nowMs), request.cost);
      const priced = priceCost(prices, cost, inForce, nowMs);
      return resolvePriced(subject, { verb: 'charge', idempotency }, priced, inForce, nowMs);
    },
  };
}
