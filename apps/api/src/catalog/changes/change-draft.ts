import type { Adjustment } from '@weir/engine';
import type { Transaction } from '../../platform/postgres/database';

/** A request with an Idempotency-Key. It commits one change, and its repeats get that answer. */
export interface KeyedRequest {
  key: string;
  /** The access token or session secret that it came with. */
  credential: string;
  /** Its method, URL and body. */
  content: string;
}

export interface Actor {
  type: 'operator' | 'access_token' | 'portal' | 'system';
  id: string;
  name: string;
  keyedRequest?: KeyedRequest;
}

export interface AuditEntry {
  /** noun.verb, such as `plan.updated`. */
  action: string;
  resourceId: string;
  resourceName: string;
  /** Null for what belongs to the platform. */
  tenantId: string | null;
  /** As the API shows the resource, and never with a secret. */
  before?: object;
  after?: object;
}

/** A plan, tenant or key that a change creates or edits, as the API shows it. */
export interface LimitsEdit {
  resourceId: string;
  /** Null for a shared plan. */
  tenantId: string | null;
  before?: object;
  after?: object;
  /** Set if its limits are as they were. */
  keepsLimits?: boolean;
}

/** A tenant's move to another plan. */
export interface PlanChange {
  tenantId: string;
  previousPlanId: string | null;
  planId: string | null;
  at: Date;
}

/** One change in the making. Everything said to it commits with `tx`, or not at all. */
export class ChangeDraft {
  readonly audits: AuditEntry[] = [];
  readonly touched: string[] = [];
  readonly limitsEdits: LimitsEdit[] = [];
  readonly planChanges: PlanChange[] = [];
  readonly adjustments: Adjustment[] = [];
  /** Whether its edits may take budgets with unspent credit out of force. */
  allowsDormantCredit = false;
  isConfirming = false;
  isDiscarded = false;

  constructor(
    readonly tx: Transaction,
    readonly now: Date,
  ) {}

  audit(entry: AuditEntry): void {
    this.audits.push(entry);
  }

  /** Has every process drop a tenant, plan, key or access token. New ones need not be touched. */
  touch(id: string): void {
    this.touched.push(id);
  }

  /** Has the limits of a plan, tenant or key checked before the commit, with all that they reach. */
  checkLimits(edit: LimitsEdit): void {
    // Large limits are compared several times as fast as text.
    const [before, after] = [edit.before, edit.after].map((shown?: { limits?: unknown }) =>
      JSON.stringify(shown?.limits),
    );
    this.limitsEdits.push({ keepsLimits: before === after, ...edit });
  }

  /** Has it announced, if the plans differ. */
  changePlan(change: PlanChange): void {
    if (change.planId !== change.previousPlanId) this.planChanges.push(change);
  }

  adjust(adjustment: Adjustment): void {
    this.adjustments.push(adjustment);
  }

  /** Waits for the fence even if nothing changes, since the request may repeat one that got 202. */
  confirm(): void {
    this.isConfirming = true;
  }

  /** Makes this a dry run: the change is made and checked, and then rolled back. */
  discard(): void {
    this.isDiscarded = true;
  }
}
