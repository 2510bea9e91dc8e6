import type { DecisionCode, Labels, LimitBalance } from '@weir/contracts';
import { type Amounts, NO_AMOUNTS } from './amounts';
import { NEVER_MS } from './calendar';
import type { HoldRecord } from './call-record';
import type { JournalRecord } from './journal';
import { type Operation, ownerOf, type Reading, type Status, type Unpriced } from './operation';
import { aboveQuotaOf, limitBalancesOf, limitStatusesOf } from './limit-status';
import { type Posting, postingsOf } from './postings';
import { codeOf, decisiveReading, refusalCodeOf } from './verdict';

/** A limit that refused a call or, being a shadow, would have. */
export interface Refusal {
  code: DecisionCode;
  /** As reports have it: `rate` for a key's, `tenant.rate` for a tenant's. */
  limitName: string;
  /** The plan of the limit's owner and its version at the call; '' and 0 without one. */
  planId: string;
  planVersion: number;
  /** Null when waiting cannot help. */
  retryAfterMs: number | null;
  /** Whether the cost was more than the budget's whole quota. */
  isAboveQuota(): boolean;
  /** The limit as it stood. A function, as few readers need it. */
  limit(): LimitBalance;
}

/** What the journal says of one operation, or of several that are alike. */
export interface CallFacts {
  atMs: number;
  /** The restart of the month that its limits followed, or 0. */
  restartMs: number;
  /** '' for an unknown key that the platform asked about. */
  tenantId: string;
  /** '' without a key. */
  keyId: string;
  /** The key's plan, or the tenant's if the key has none; '' and 0 without either. */
  planId: string;
  planVersion: number;
  /** The call's and its key's. */
  labels: Labels | undefined;
  /** Those that chose its balances. A settlement may be reported under others. */
  balanceLabels?: Labels;
  /** A hold that expired unsettled is no call and no refusal, and costs nothing. */
  code: DecisionCode | 'reservation_expired';
  /** How many operations these facts stand for. Negative when they are rolled back. */
  count: number;
  /** True of checks and reservations; false of charges, settlements and releases. */
  isCall: boolean;
  /** What each asked for. A call's always has `permits`. */
  cost: Amounts;
  /** Whether that was charged, as opposed to refused or only held. */
  isCharged: boolean;
  /** Of a settlement or release: what had been reserved, and so already counts as demand. */
  reserved: Record<string, number> | undefined;
  /** What had no price: why a call was refused, or what a charge or settlement leaves out. */
  unpriced?: Unpriced;
  /** The limit that refused, if one did. */
  refusal: Refusal | undefined;
  /** Of an allowed call: the shadow limits that would have refused it. */
  shadowRefusals: readonly Refusal[];
  /** Which budgets paid, and how much. */
  postings: readonly Posting[];
  /** Set if its tenant keeps a call log. */
  callLog?: Operation['callLog'];
  /** Of a reservation, and of what closes it. */
  holdId?: string;
  /** Decided from one process's memory. */
  degraded: boolean;
}

const REFUSED: Status[] = ['refused', 'too_many_holds', 'too_many_balances'];
const NO_REFUSALS: Refusal[] = [];

const isExceeded = ({ exceeded }: Reading): boolean => exceeded;

function refusalOf({ operation, outcome }: JournalRecord, reading: Reading): Refusal {
  const { owner, term, waitMs } = reading;
  const { planId, planVersion } = ownerOf(operation, owner).terms;
  return {
    code: refusalCodeOf(reading, operation, outcome),
    limitName: owner === 'tenant' ? `tenant.${term.name}` : term.name,
    planId,
    planVersion,
    retryAfterMs: waitMs === NEVER_MS ? null : waitMs,
    isAboveQuota: () =>
      aboveQuotaOf(operation, reading, limitStatusesOf(operation, outcome)) !== undefined,
    limit: () =>
      limitBalancesOf(operation, outcome).find(
        (limit) => limit.owner === owner && limit.name === term.name,
      )!,
  };
}

function shadowRefusalsOf(record: JournalRecord): Refusal[] {
  return record.outcome.readings.filter(isExceeded).map((over) => refusalOf(record, over));
}

export function planOf({ key, tenant }: Operation): Pick<CallFacts, 'planId' | 'planVersion'> {
  const { planId, planVersion } = key?.terms.planId ? key.terms : tenant.terms;
  return { planId, planVersion };
}

export function factsOfExpiry(hold: HoldRecord): CallFacts {
  const { tenantId, keyId, planId, planVersion, labels } = hold;
  return {
    atMs: hold.expiresAtMs,
    restartMs: 0,
    tenantId,
    keyId: keyId ?? '',
    planId,
    planVersion,
    labels,
    code: 'reservation_expired',
    count: 1,
    isCall: false,
    cost: NO_AMOUNTS,
    isCharged: false,
    reserved: undefined,
    refusal: undefined,
    shadowRefusals: NO_REFUSALS,
    postings: [],
    degraded: false,
  };
}

/** Undefined for what no report counts: reads, repeats, extensions, withdrawals and conflicts. */
export function factsOf(record: JournalRecord, degraded: boolean): CallFacts | undefined {
  const { operation, outcome, undoId } = record;
  const { action, key, tenant } = operation;
  const { verb } = action;
  const isCall = verb === 'check' || verb === 'reserve' || verb === 'refuse';
  const isDone = outcome.status === 'done';
  if (verb === 'read' || verb === 'extend' || verb === 'undo' || verb === 'withdraw')
    return undefined;
  if (!isDone && !(isCall && REFUSED.includes(outcome.status))) return undefined;

  const { planId, planVersion } = planOf(operation);
  const decisive = isDone ? undefined : decisiveReading(outcome);
  const hasShadowRefusals = isDone && outcome.readings.some(isExceeded);
  return {
    atMs: outcome.atMs,
    restartMs: tenant.terms.restartMs ?? 0,
    tenantId: tenant.id,
    keyId: key?.id ?? '',
    planId,
    planVersion,
    labels: ('labels' in action && action.labels) || operation.labels,
    balanceLabels: operation.labels,
    code: codeOf(operation, outcome),
    count: undoId ? -outcome.count : outcome.count,
    isCall,
    cost: operation.cost,
    isCharged: isDone && verb !== 'reserve' && verb !== 'release',
    reserved: 'reserved' in action ? action.reserved : undefined,
    unpriced: operation.unpriced,
    refusal: decisive?.exceeded ? refusalOf(record, decisive) : undefined,
    shadowRefusals: hasShadowRefusals ? shadowRefusalsOf(record) : NO_REFUSALS,
    postings: postingsOf(record),
    callLog: operation.callLog,
    holdId: 'hold' in action ? action.hold.id : undefined,
    degraded,
  };
}
