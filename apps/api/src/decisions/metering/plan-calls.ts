import {
  callAmounts,
  type Engine,
  type LimitSet,
  NO_TERMS,
  type Operation,
  resolve,
} from '@weir/engine';
import type { DirectoryCache } from '../../catalog/directory/directory-cache';
import { callLogDaysOf, isDeleted } from '../../catalog/owners/eligibility';
import type { Evictable, Subject } from '../../catalog/owners/subject';
import type { Answer, Requester, Call, Planned } from './call';

/** One request's calls on one shard. */
export interface Group {
  planned: Planned[];
  /** Calls for unknown keys. They pass the fence too, as an import may have made them known. */
  unknown: number[];
  /** All that the plan relies on. */
  parts: Evictable[];
  /** The cache's count of evictions when all of that was fresh. */
  freshAt: number;
  /** Set if the engine put some calls off while it expires holds, which is no failed attempt. */
  isExpiring?: boolean;
}

const ONE_CALL = callAmounts(undefined);

/** One operation stands for any number of unknown keys, so that a flood of them stays cheap. */
export function unknownKeys({ tenantId }: Requester, count: number): Operation {
  return {
    action: { verb: 'refuse', code: 'key_unknown', count },
    key: undefined,
    tenant: { id: tenantId ?? '', terms: NO_TERMS, editedAtMs: 0 },
    balanceIds: [],
    cost: ONE_CALL,
    labels: undefined,
  };
}

/** A secret past its grace is unknown to the caller, but is counted on its key. */
function retiredSecret(call: Call, subject: Subject, nowMs: number): Operation | undefined {
  if (!call.isCounted || isDeleted(subject)) return undefined;
  const action = { verb: 'refuse', code: 'key_unknown', count: call.count ?? 1 } as const;
  const labels = subject.key!.labels ?? undefined;
  return resolve(subject, action, ONE_CALL, labels, nowMs);
}

interface Plan {
  groups: Map<string, Group>;
  /** The calls whose subjects or prices the cache lacks. */
  misses: number[];
  /** Limits that must be indexed before their calls can be planned. */
  unindexed: LimitSet[];
  /** The tenants whose grants have yet to follow a restart of the month. */
  restarted: string[];
}

function unindexedOf({ keyOwner, tenantOwner }: Subject, nowMs: number): LimitSet | undefined {
  const ofKey = keyOwner?.limits.at(nowMs);
  if (ofKey && !ofKey.isIndexed) return ofKey;
  const ofTenant = tenantOwner.limits.at(nowMs);
  return ofTenant.isIndexed ? undefined : ofTenant;
}

/** Sorts the calls not yet answered by shard, from the cache alone. */
export function planCalls(
  cache: DirectoryCache,
  engine: Engine,
  requester: Requester,
  calls: Call[],
  answers: Answer[],
  nowMs: number,
): Plan {
  const groups = new Map<string, Group>();
  const misses: number[] = [];
  const unindexed: LimitSet[] = [];
  const restarted: string[] = [];
  for (let index = 0; index < calls.length; index++) {
    if (answers[index]) continue;
    const call = calls[index]!;
    const subject = cache.subject(call.reference);
    const prices = call.pricesReference ? cache.prices(call.pricesReference) : null;
    if (subject === undefined || prices === undefined) {
      misses.push(index);
      continue;
    }

    let operation: Operation | undefined;
    if (subject && (requester.tenantId === null || requester.tenantId === subject.tenant.id)) {
      const limits = unindexedOf(subject, nowMs);
      if (limits) {
        unindexed.push(limits);
        continue;
      }
      operation =
        !call.takesRetiredSecret && cache.isRetired(call.reference, subject, nowMs)
          ? retiredSecret(call, subject, nowMs)
          : call.operationFor(subject, nowMs, prices ?? undefined);
    }
    const shard = engine.shardOf(
      operation?.tenant.id ?? requester.tenantId ?? call.reference.value,
    );
    let group = groups.get(shard);
    if (!group) {
      const freshAt = requester.evicted ? -1 : cache.evictions;
      groups.set(shard, (group = { planned: [], unknown: [], parts: [requester], freshAt }));
    }
    if (subject && operation) {
      const days = callLogDaysOf(subject, nowMs);
      if (days) operation.callLog = { days, idempotencyKey: call.idempotencyKey };
      if (call.lookup) operation.lookup = call.lookup;
      if (call.totals) operation.totals = call.totals;
      if ((subject.tenant.restartDueAtMs ?? Infinity) <= nowMs) restarted.push(subject.tenant.id);
      group.planned.push({ index, subject, operation });
    } else {
      group.unknown.push(index);
      group.parts.push(cache.unknownMark);
    }
  }
  return { groups, misses, unindexed, restarted };
}
