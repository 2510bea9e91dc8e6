import { Injectable } from '@nestjs/common';
import type { Holds, OwnerKind } from '@weir/contracts';
import { type Caller, isPlatformAdmin, tenantScope } from '../access/caller';
import { readOwners } from '../catalog/owners/owners';
import { ReservationIds } from '../decisions/reservation-ids.service';
import { notFound } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import { Clock } from '../platform/time/clock';
import { iso } from '../platform/time/units';
import { listHolds } from '../sync/calls';
import { Ledger } from '../sync/ledger.service';

const LISTED_HOLDS = 100;

/** Open reservations, from the book of calls. */
@Injectable()
export class HoldList {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly ids: ReservationIds,
    private readonly clock: Clock,
  ) {}

  /** With a hold's id, a tenant could release its own calls, so only the platform's admins see it. */
  async of(caller: Caller, kind: OwnerKind, id: string): Promise<Holds> {
    const { prisma, pools } = this.database;
    const owner = (await readOwners(prisma, [id], this.clock.nowMs())).get(id);
    const row = kind === 'key' ? owner?.key : owner?.tenant;
    const tenantId = owner?.tenant.id;
    if (
      !tenantId ||
      row?.id !== id ||
      row.deleted ||
      (tenantScope(caller) ?? tenantId) !== tenantId
    ) {
      throw notFound(kind);
    }

    await this.ledger.isCaughtUp(tenantId);
    const whose = { tenantId, keyId: owner.key?.id };
    const { holds, total } = await listHolds(
      pools.reports,
      whose,
      LISTED_HOLDS,
      this.clock.nowMs(),
    );
    const items = holds.map(({ id, settleByMs, keyId, cost, labels, expiresAtMs }) => ({
      id: isPlatformAdmin(caller)
        ? this.ids.write({ hold: { id, settleByMs }, tenantId, keyId, cost, labels })
        : undefined,
      keyId,
      cost,
      labels,
      expiresAt: iso(expiresAtMs),
    }));
    return { items, total };
  }
}
