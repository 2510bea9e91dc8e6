import { groupOf, sliceOf, tenantOf } from '../rules/balance-id';
import type { TotalsLookup } from '../rules/change';
import { isAfter, type JournalPosition } from '../rules/journal';

/** In multiples of the cap: the room of one limit name, and of a whole tenant. */
const NAME_ROOM = 2;
const TENANT_ROOM = 4;
const NOT_YET_JOURNALLED = { epoch: Infinity, seq: 0 };

/**
 * How many detached accounts each tenant has, and where budgets were charged that there was no room
 * to keep. Postgres has what those have used.
 */
export class Room {
  /** By tenant or group, and by either with a source. */
  private readonly sizes = new Map<string, number>();
  /** By slice: the last journal entry that changed a budget which was left out, and when all have ended. */
  private readonly leftOut = new Map<string, JournalPosition & { untilMs: number }>();
  private readonly leftOutInBatch = new Map<string, number>();

  constructor(private readonly maxBalances: number) {}

  groupSize(accountId: string): number {
    return this.sizes.get(groupOf(accountId)) ?? 0;
  }

  count(accountId: string, source: string, step: number): void {
    const [group, tenant] = [groupOf(accountId), `${tenantOf(accountId)}/`];
    for (const name of new Set([group, group + source, tenant, tenant + source])) {
      const size = (this.sizes.get(name) ?? 0) + step;
      if (size > 0) this.sizes.set(name, size);
      else this.sizes.delete(name);
    }
  }

  /**
   * A source stops once it has as many as are still free, so it always leaves room for those that
   * have fewer. Shadow limits stop early, so that they never take an enforced one's room.
   */
  admits(accountId: string, source: string, isShadow: boolean): boolean {
    const isWithin = (name: string, room: number): boolean =>
      (this.sizes.get(name + source) ?? 0) < room * this.maxBalances - (this.sizes.get(name) ?? 0);
    return (
      isWithin(groupOf(accountId), NAME_ROOM) &&
      isWithin(`${tenantOf(accountId)}/`, isShadow ? NAME_ROOM : TENANT_ROOM)
    );
  }

  isFull(accountId: string): boolean {
    return (this.sizes.get(`${tenantOf(accountId)}/`) ?? 0) >= TENANT_ROOM * this.maxBalances;
  }

  leaveOut(accountId: string, untilMs: number): void {
    const slice = sliceOf(accountId);
    this.leftOutInBatch.set(slice, Math.max(untilMs, this.leftOutInBatch.get(slice) ?? 0));
  }

  /** For a change that is left out at once, which no look-up of this batch can have. */
  outdate(accountId: string, untilMs: number): void {
    this.leaveOut(accountId, untilMs);
    Object.assign(this.leftOut.get(sliceOf(accountId))!, NOT_YET_JOURNALLED);
  }

  mayLack(accountId: string): boolean {
    return this.leftOut.size > 0 && this.leftOut.has(sliceOf(accountId));
  }

  isCoveredBy(accountId: string, lookup: TotalsLookup): boolean {
    return !isAfter(this.leftOut.get(sliceOf(accountId))!, lookup);
  }

  endBatch({ epoch, seq }: JournalPosition): void {
    for (const [slice, endMs] of this.leftOutInBatch) {
      const untilMs = Math.max(endMs, this.leftOut.get(slice)?.untilMs ?? 0);
      this.leftOut.set(slice, { epoch, seq, untilMs });
    }
    this.leftOutInBatch.clear();
  }

  forgetLeftOut(endedByMs: number): void {
    for (const [slice, { untilMs }] of this.leftOut) {
      if (untilMs <= endedByMs) this.leftOut.delete(slice);
    }
  }
}
