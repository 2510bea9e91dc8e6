import { Injectable } from '@nestjs/common';
import {
  type BatchedCall,
  type ExtendRequest,
  MAX_RESERVED_LABEL_BYTES,
  type ReleaseRequest,
  type ReserveRequest,
  type SettleRequest,
} from '@weir/contracts';
import {
  correctionOf,
  fingerprintOf,
  type HoldChange,
  type HoldRecord,
  namedAmounts,
  NO_AMOUNTS,
  type Operation,
  type PricedCost,
  type Prices,
  resolvePriced,
  SETTLE_WINDOW_MS,
} from '@weir/engine';
import { isDeepStrictEqual } from 'node:util';
import { isChargeable } from '../catalog/owners/eligibility';
import type { Subject } from '../catalog/owners/subject';
import { invalidField, notFound, ProblemError } from '../platform/http/problem';
import { chargeCall, CheckCall, labelsFingerprint, referenceOf } from './calls';
import { type Call, labelsInForce, type Requester } from './metering/call';
import { newHold, type Reservation, ReservationIds } from './reservation-ids.service';
import { heldBy, priceSettled, settledCost } from './settled-cost';

const TOO_LONG = `With its key's, a reservation's labels must not exceed ${MAX_RESERVED_LABEL_BYTES} bytes as JSON`;

type Change = (subject: Subject, prices?: Prices) => PricedCost & { action: HoldChange };

/** Works whatever has become of the key, and by the labels that the reservation was made with. */
function callOn(reservation: Reservation, changeFor: Change, id?: string): Call {
  const { keyId, tenantId, labels } = reservation;
  return {
    reference: referenceOf({ keyId: keyId ?? undefined, tenantId }),
    reservationId: id,
    keepsRecord: true,
    operationFor(subject, nowMs, prices): Operation | undefined {
      const { action, ...cost } = changeFor(subject, prices);
      if (action.verb === 'extend' && !isChargeable(subject, nowMs)) return undefined;
      const operation = resolvePriced(subject, action, cost, labels, nowMs);
      const stored = this.lookup?.record;
      return stored?.kind === 'hold' ? correctionOf(operation, stored) : operation;
    },
  };
}

/** A call that is given the version of the price list that the reservation was made under. */
function pricedCallOn(reservation: Reservation, changeFor: Change, id: string): Call {
  const { pricing } = reservation;
  const call = callOn(reservation, changeFor, id);
  if (pricing) call.pricesReference = { kind: 'prices', value: pricing.list };
  call.mayBeInvalid = Boolean(pricing);
  return call;
}

function unknownReservation(): Call {
  const reference = referenceOf({ tenantId: '' });
  return { reference, answer: 'not_found', operationFor: () => undefined };
}

/** Settles a hold that expired at its last known cost. One that was extended since is left alone. */
export function expiryCharge(stored: HoldRecord, ids: ReservationIds): Call {
  const { id, settleByMs, cost: reserved, costSoFar = reserved, expiresAtMs: expiredAtMs } = stored;
  const hold = { id, settleByMs };
  const action = { verb: 'settle', hold, reserved, fingerprint: '', expiredAtMs } as const;
  const change = { action, cost: namedAmounts(costSoFar), unpriced: stored.unpricedSoFar };
  const { labels } = stored.reservationId ? ids.read(stored.reservationId)! : stored;
  return callOn({ ...stored, hold, labels }, () => change);
}

/** Makes the calls of a reservation's life. */
@Injectable()
export class Reservations {
  constructor(private readonly ids: ReservationIds) {}

  reserve(request: ReserveRequest): Call {
    const { ttlMs, maxWaitMs = 0 } = request;
    const onExpiry = request.onExpiry === 'charge' ? 'charge' : undefined;
    return new CheckCall(request, 1, ({ key, tenant }, cost, labels, nowMs, pricing) => {
      if (labels && Buffer.byteLength(JSON.stringify(labels)) > MAX_RESERVED_LABEL_BYTES) {
        throw invalidField('labels', TOO_LONG);
      }
      const hold = newHold(nowMs, nowMs + maxWaitMs + ttlMs + SETTLE_WINDOW_MS);
      const reservationId = this.ids.write({
        hold,
        tenantId: tenant.id,
        keyId: key?.id ?? null,
        cost: Object.fromEntries(cost),
        labels,
        pricing,
      });
      return { verb: 'reserve', hold, ttlMs, onExpiry, reservationId };
    });
  }

  settle(requester: Requester | undefined, id: string, request: SettleRequest): Call {
    const reservation = this.find(requester, id);
    const [hold, reserved] = [reservation.hold, heldBy(reservation)];
    const sent = settledCost(reservation.cost, request.cost);
    const fingerprint = fingerprintOf(sent) + labelsFingerprint(request.labels);
    const changeFor: Change = ({ key }, prices) => {
      const merged = labelsInForce(key?.labels, { ...reservation.labels, ...request.labels });
      const isRelabelled = request.labels && !isDeepStrictEqual(merged, reservation.labels ?? {});
      const labels = isRelabelled ? merged : undefined;
      return {
        action: { verb: 'settle', hold, reserved, fingerprint, labels },
        ...priceSettled(reservation, request.cost, labels, prices),
      };
    };
    return pricedCallOn(reservation, changeFor, id);
  }

  release(requester: Requester | undefined, id: string, { keepBuckets }: ReleaseRequest): Call {
    const reservation = this.find(requester, id);
    const action = {
      verb: 'release',
      keepBuckets,
      hold: reservation.hold,
      reserved: heldBy(reservation),
    } as const;
    return callOn(reservation, () => ({ action, cost: NO_AMOUNTS }), id);
  }

  extend(requester: Requester | undefined, id: string, { ttlMs, cost }: ExtendRequest): Call {
    const reservation = this.find(requester, id);
    const action = { verb: 'extend', hold: reservation.hold, ttlMs } as const;
    if (cost === undefined) return callOn(reservation, () => ({ action, cost: NO_AMOUNTS }), id);
    const changeFor: Change = (_, prices) => {
      const soFar = priceSettled(reservation, cost, undefined, prices);
      const costSoFar = Object.fromEntries(soFar.cost);
      return { action: { ...action, costSoFar, unpricedSoFar: soFar.unpriced }, cost: NO_AMOUNTS };
    };
    return pricedCallOn(reservation, changeFor, id);
  }

  batched(requester: Requester | undefined, call: BatchedCall): Call {
    const { reserve, charge, settle, release, extend } = call;
    try {
      if (settle) return this.settle(requester, settle.id, settle);
      if (release) return this.release(requester, release.id, release);
      if (extend) return this.extend(requester, extend.id, extend);
      return reserve ? this.reserve(reserve) : chargeCall(charge!);
    } catch (error) {
      if (error instanceof ProblemError && error.code === 'not_found') return unknownReservation();
      throw error;
    }
  }

  private find(requester: Requester | undefined, id: string): Reservation {
    const reservation = this.ids.read(id);
    if (!reservation || (requester?.tenantId && requester.tenantId !== reservation.tenantId)) {
      throw notFound('reservation');
    }
    return reservation;
  }
}
