import { effectiveLimits, type Limit } from '@weir/contracts';
import { type ExpiringGrant, LimitSet, type LimitSetOptions } from '@weir/engine';
import { sharedCalendar } from '../../catalog/calendars';
import { type Gauge, gaugesOf, isReplayed } from './gauges';
import { openingOf, type OwnerBooks } from './openings';
import type { KeyRow, OwnerRow, TenantRow } from './owners.query';
import { Scenario } from './scenario';

/** A key in a replay, or a tenant for its calls without one. */
export interface Player {
  key: KeyRow | undefined;
  tenant: TenantRow;
  /** False for a key that is replayed only because it draws on the same tenant's limits. */
  onPlan: boolean;
  meters: string[];
  current: Scenario;
  proposed: Scenario;
}

export interface Stage {
  planId: string;
  proposedLimits: Limit[];
  planLimits: Map<string | null, Limit[]>;
  tenants: TenantRow[];
  keys: KeyRow[];
  fromMs: number;
  books: Map<string, OwnerBooks>;
  grants: Map<string, ExpiringGrant[]>;
  /** Of the owners that something may roll over for: their limits by time. */
  pasts: Map<string, LimitSetOptions['limitsAt']>;
}

interface Gauges {
  current: Gauge[];
  proposed: Gauge[];
}

/** Makes each player when its first demand turns up. */
export class Players {
  private readonly tenants: Map<string, TenantRow>;
  private readonly keys: Map<string, KeyRow>;
  private readonly tenantGauges = new Map<string, Gauges>();
  private readonly bySubject = new Map<string, Player>();

  constructor(private readonly stage: Stage) {
    this.tenants = new Map(stage.tenants.map((tenant) => [tenant.id, tenant]));
    this.keys = new Map(stage.keys.map((key) => [key.id, key]));
  }

  onPlan(): Player[] {
    return [...this.bySubject.values()].filter((player) => player.onPlan);
  }

  of(subjectId: string): Player {
    const known = this.bySubject.get(subjectId);
    if (known) return known;

    const key = this.keys.get(subjectId);
    const tenant = this.tenants.get(key?.tenantId ?? subjectId)!;
    const shared = this.tenantGauges.get(tenant.id) ?? this.gaugesFor(tenant, tenant);
    this.tenantGauges.set(tenant.id, shared);
    const own = key && this.gaugesFor(key, tenant);
    const current = [...(own?.current ?? []), ...shared.current];
    const proposed = [...(own?.proposed ?? []), ...shared.proposed];
    const meters = [...new Set([...current, ...proposed].map(({ limit }) => limit.meter))];
    const player: Player = {
      key,
      tenant,
      onPlan: [key?.planId, tenant.planId].includes(this.stage.planId),
      meters,
      current: new Scenario(current, meters),
      proposed: new Scenario(proposed, meters),
    };
    this.bySubject.set(subjectId, player);
    return player;
  }

  private gaugesFor(owner: OwnerRow, tenant: TenantRow): Gauges {
    const { planId, proposedLimits, planLimits, fromMs, books } = this.stage;
    const calendar = sharedCalendar(tenant.calendar);
    const grants = this.stage.grants.get(owner.id);
    const under = (limits: Limit[]): LimitSet =>
      new LimitSet(
        effectiveLimits(limits, owner.limits, owner.replacedLinks).filter(isReplayed),
        calendar,
        { grants, limitsAt: this.stage.pasts.get(owner.id), tenantCreatedAtMs: +tenant.createdAt },
      );
    const today = under(planLimits.get(owner.planId) ?? []);
    const proposed = owner.planId === planId ? under(proposedLimits) : today;
    const opening = openingOf(books.get(owner.id), today, proposed, fromMs);
    return {
      current: gaugesOf(today, fromMs, opening),
      proposed: gaugesOf(proposed, fromMs, opening),
    };
  }
}
