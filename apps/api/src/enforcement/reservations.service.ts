import { Injectable } from '@nestjs/common';
import type { Cost, ReserveRequest } from '@weir/contracts';
import {
  type Amounts,
  type Details,
  fingerprintOf,
  namedAmounts,
  NO_AMOUNTS,
  SETTLE_WINDOW_MS,
} from '@weir/engine';
import { randomUUID } from 'node:crypto';
import { type Asker, type Call, operationOn } from '../metering/call';
import { notFound } from '../platform/problem';
import { CheckCall, referenceOf } from './calls';
import { type Ticket, Tickets } from './tickets.service';

/** Makes the calls of a reservation's life. */
@Injectable()
export class Reservations {
  constructor(private readonly tickets: Tickets) {}

  reserve(request: ReserveRequest): Call {
    const { ttlMs, maxWaitMs = 0 } = request;
    return new CheckCall(request, ({ key, tenant }, cost, nowMs) => {
      const hold = { id: randomUUID(), settleByMs: nowMs + maxWaitMs + ttlMs + SETTLE_WINDOW_MS };
      const ticket = this.tickets.write({
        holdId: hold.id,
        tenantId: tenant.id,
        keyId: key?.id ?? null,
        cost: Object.fromEntries(cost),
        settleByMs: hold.settleByMs,
      });
      return { hold, ttlMs, ticket };
    });
  }

  settle(asker: Asker | undefined, id: string, trueCost: Cost | undefined): Call {
    const ticket = this.ticketOf(asker, id);
    const cost = namedAmounts(trueCost, namedAmounts(ticket.cost));
    return callOn(ticket, 'settle', cost, {
      ticket: id,
      reserved: ticket.cost,
      fingerprint: fingerprintOf(cost),
    });
  }

  release(asker: Asker | undefined, id: string): Call {
    const ticket = this.ticketOf(asker, id);
    return callOn(ticket, 'release', NO_AMOUNTS, { ticket: id, reserved: ticket.cost });
  }

  extend(asker: Asker | undefined, id: string, ttlMs: number): Call {
    return callOn(this.ticketOf(asker, id), 'extend', NO_AMOUNTS, { ticket: id, ttlMs });
  }

  private ticketOf(asker: Asker | undefined, id: string): Ticket {
    const ticket = this.tickets.read(id);
    if (!ticket || (asker?.tenantId && asker.tenantId !== ticket.tenantId))
      throw notFound('reservation');
    return ticket;
  }
}

/** Works whatever has become of the key. */
function callOn(
  ticket: Ticket,
  verb: 'settle' | 'release' | 'extend',
  cost: Amounts,
  details: Details,
): Call {
  const hold = { id: ticket.holdId, settleByMs: ticket.settleByMs };
  return {
    reference: referenceOf({ keyId: ticket.keyId ?? undefined, tenantId: ticket.tenantId }),
    operationFor: (subject) => operationOn(subject, verb, cost, { ...details, hold }),
  };
}
