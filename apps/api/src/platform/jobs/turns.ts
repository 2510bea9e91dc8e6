import { ProblemError } from '../http/problem';

const MAX_WAITING = 1000;

/** How many turns may be held at once. The platform's are its own, and never among the tenants'. */
export interface Room {
  eachTenant: number;
  allTenants: number;
  platform: number;
}

interface Party {
  holding: number;
  waiting: (() => void)[];
}

/** Shares out something scarce. A free turn goes to the tenant that has gone longest without one. */
export class Turns {
  /** Next in line first. The platform is null. */
  private readonly parties = new Map<string | null, Party>();
  private heldByTenants = 0;

  constructor(private readonly room: Room) {}

  /** Resolves, when the turn comes, to the function that ends it. Call that once. */
  async take(tenantId: string | null): Promise<() => void> {
    const party = this.parties.get(tenantId) ?? { holding: 0, waiting: [] };
    if (party.waiting.length >= MAX_WAITING) {
      throw new ProblemError('unavailable', 'Too many of your requests are waiting.');
    }
    this.parties.set(tenantId, party);
    await new Promise<void>((start) => {
      party.waiting.push(start);
      this.handOut();
    });
    return () => {
      party.holding -= 1;
      if (tenantId !== null) this.heldByTenants -= 1;
      this.parties.delete(tenantId);
      if (party.holding > 0 || party.waiting.length > 0) this.parties.set(tenantId, party);
      this.handOut();
    };
  }

  async run<Result>(tenantId: string | null, work: () => Promise<Result>): Promise<Result> {
    const end = await this.take(tenantId);
    try {
      return await work();
    } finally {
      end();
    }
  }

  private handOut(): void {
    for (const [tenantId, party] of this.parties) {
      while (party.waiting.length > 0 && this.hasRoom(tenantId, party)) {
        party.holding += 1;
        if (tenantId !== null) this.heldByTenants += 1;
        party.waiting.shift()!();
      }
    }
  }

  private hasRoom(tenantId: string | null, { holding }: Party): boolean {
    const { eachTenant, allTenants, platform } = this.room;
    if (tenantId === null) return holding < platform;
    return holding < eachTenant && this.heldByTenants < allTenants;
  }
}
