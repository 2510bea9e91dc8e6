import { Injectable } from '@nestjs/common';
import {
  type BatchedCall,
  type Cost,
  MAX_RESERVED_LABEL_BYTES,
  type ReserveRequest,
} from '@weir/contracts';
import {
  type Amounts,
  differsOnlyInCase,
  fingerprintOf,
  type HoldChange,
  namedAmounts,
  NO_AMOUNTS,
  resolve,
  SETTLE_WINDOW_MS,
} from '@weir/engine';
import { isChargeable } from '../catalog/owners/eligibility';
import { invalidField, notFound, ProblemError } from '../platform/http/problem';
import { chargeCall, CheckCall, referenceOf } from './calls';
import type { Requester, Call } from './metering/call';
import { newHold, type Reservation, ReservationIds } from './reservation-ids.service';

const TOO_LONG = `With its key's, a reservation's labels must not exceed ${MAX_RESERVED_LABEL_BYTES} bytes as JSON`;

/** Works whatever has become of the key, and by the labels that the reservation was made with. */
function callOn(id: string, reservation: Reservation, action: HoldChange, cost: Amounts): Call {
  const { keyId, tenantId, labels } = reservation;
  return {
    reference: referenceOf({ keyId: keyId ?? undefined, tenantId }),
    reservationId: id,
    operationFor: (subject, nowMs) =>
      action.verb === 'extend' && !isChargeable(subject, nowMs)
        ? undefined
        : resolve(subject, action, cost, labels, nowMs),
  };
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
      return { verb: 'reserve', hold, ttlMs, reservationId };
    });
  }

  settle(requester: Requester | undefined, id: string, trueCost: Cost | undefined): Call {
    const reservation = this.find(requester, id);
    const { hold, cost: reserved } = reservation;
    const cost = settledCost(reserved, namedAmounts(trueCost));
    const fingerprint = fingerprintOf(cost);
    return callOn(id, reservation, { verb: 'settle', hold, reserved, fingerprint }, cost);
  }

  release(requester: Requester | undefined, id: string): Call {
    const reservation = this.find(requester, id);
    const { hold, cost: reserved } = reservation;
    return callOn(id, reservation, { verb: 'release', hold, reserved }, NO_AMOUNTS);
  }

  extend(requester: Requester | undefined, id: string, ttlMs: number): Call {
    const reservation = this.find(requester, id);
    return callOn(id, reservation, { verb: 'extend', hold: reservation.hold, ttlMs }, NO_AMOUNTS);
  }

  /** Undefined if there is no such reservation. */
  batched(requester: Requester | undefined, call: BatchedCall): Call | undefined {
    const { reserve, charge, settle, release, extend } = call;
    try {
      if (settle) return this.settle(requester, settle.id, settle.cost);
      if (release) return this.release(requester, release.id);
      if (extend) return this.extend(requester, extend.id, extend.ttlMs);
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
