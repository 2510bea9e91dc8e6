import { Injectable } from '@nestjs/common';
import {
  type BatchedCall,
  type ExtendRequest,
  MAX_RESERVED_LABEL_BYTES,
  type ReserveRequest,
  type SettleRequest,
} from '@weir/contracts';
import {
  type Amounts,
  correctionOf,
  differsOnlyInCase,
  fingerprintOf,
  type HoldChange,
  type HoldRecord,
  namedAmounts,
  NO_AMOUNTS,
  type Operation,
  resolve,
  SETTLE_WINDOW_MS,
} from '@weir/engine';
import { isDeepStrictEqual } from 'node:util';
import { isChargeable } from '../catalog/owners/eligibility';
import type { Subject } from '../catalog/owners/subject';
import { invalidField, notFound, ProblemError } from '../platform/http/problem';
import { chargeCall, CheckCall, labelsFingerprint, referenceOf } from './calls';
import { type Call, labelsInForce, type Requester } from './metering/call';
import { newHold, type Reservation, ReservationIds } from './reservation-ids.service';

const TOO_LONG = `With its key's, a reservation's labels must not exceed ${MAX_RESERVED_LABEL_BYTES} bytes as JSON`;

type Change = (subject: Subject) => HoldChange;

/** Works whatever has become of the key, and by the labels that the reservation was made with. */
function callOn(reservation: Reservation, cost: Amounts, changeFor: Change, id?: string): Call {
  const { keyId, tenantId, labels } = reservation;
  return {
    reference: referenceOf({ keyId: keyId ?? undefined, tenantId }),
    reservationId: id,
    operationFor(subject, nowMs): Operation | undefined {
      const action = changeFor(subject);
      if (action.verb === 'extend' && !isChargeable(subject, nowMs)) return undefined;
      const operation = resolve(subject, action, cost, labels, nowMs);
      const stored = this.lookup?.record;
      return stored?.kind === 'hold' ? correctionOf(operation, stored) : operation;
    },
  };
}

/** Settles a hold that expired at its last known cost. One that was extended since is left alone. */
export function expiryCharge(stored: HoldRecord): Call {
  const { id, settleByMs, cost: reserved, costSoFar = reserved, expiresAtMs: expiredAtMs } = stored;
  const hold = { id, settleByMs };
  const action = { verb: 'settle', hold, reserved, fingerprint: '', expiredAtMs } as const;
  return callOn({ ...stored, hold, labels: stored.labels }, namedAmounts(costSoFar), () => action);
}

/** A meter that is named in another case replaces its estimate too, or both would be billed. */
function settledCost(reserved: Record<string, number>, named: Amounts): Amounts {
  const cost = new Map(Object.entries(reserved));
  const unnamed = [...cost.keys()].filter((meter) => !named.has(meter));
  for (const [meter, amount] of named) {
    const held = cost.has(meter) ? meter : unnamed.find((other) => differsOnlyInCase(meter, other));
    cost.set(held ?? meter, amount);
  }
  return cost;
}

/** Makes the calls of a reservation's life. */
@Injectable()
export class Reservations {
  constructor(private readonly ids: ReservationIds) {}

  reserve(request: ReserveRequest): Call {
    const { ttlMs, maxWaitMs = 0 } = request;
    const onExpiry = request.onExpiry === 'charge' ? 'charge' : undefined;
    return new CheckCall(request, 1, ({ key, tenant }, cost, labels, nowMs) => {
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
      });
      return { verb: 'reserve', hold, ttlMs, onExpiry, reservationId };
    });
  }

  settle(requester: Requester | undefined, id: string, request: SettleRequest): Call {
    const reservation = this.find(requester, id);
    const { hold, cost: reserved } = reservation;
    const cost = settledCost(reserved, namedAmounts(request.cost));
    const fingerprint = fingerprintOf(cost) + labelsFingerprint(request.labels);
    const changeFor: Change = ({ key }) => {
      const merged = labelsInForce(key?.labels, { ...reservation.labels, ...request.labels });
      const isRelabelled = request.labels && !isDeepStrictEqual(merged, reservation.labels ?? {});
      return {
        verb: 'settle',
        hold,
        reserved,
        fingerprint,
        labels: isRelabelled ? merged : undefined,
      };
    };
    return callOn(reservation, cost, changeFor, id);
  }

  release(requester: Requester | undefined, id: string): Call {
    const reservation = this.find(requester, id);
    const { hold, cost: reserved } = reservation;
    return callOn(reservation, NO_AMOUNTS, () => ({ verb: 'release', hold, reserved }), id);
  }

  extend(requester: Requester | undefined, id: string, { ttlMs, cost }: ExtendRequest): Call {
    const reservation = this.find(requester, id);
    const { hold, cost: reserved } = reservation;
    const costSoFar =
      cost === undefined
        ? undefined
        : Object.fromEntries(settledCost(reserved, namedAmounts(cost)));
    return callOn(reservation, NO_AMOUNTS, () => ({ verb: 'extend', hold, ttlMs, costSoFar }), id);
  }

  /** Undefined if there is no such reservation. */
  batched(requester: Requester | undefined, call: BatchedCall): Call | undefined {
    const { reserve, charge, settle, release, extend } = call;
    try {
      if (settle) return this.settle(requester, settle.id, settle);
      if (release) return this.release(requester, release.id);
      if (extend) return this.extend(requester, extend.id, extend);
      return reserve ? this.reserve(reserve) : chargeCall(charge!);
    } catch (error) {
      if (error instanceof ProblemError && error.code === 'not_found') return undefined;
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
