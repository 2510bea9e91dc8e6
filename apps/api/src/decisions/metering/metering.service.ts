import { Inject, Injectable } from '@nestjs/common';
import { balancesOf, type Engine, type Outcome } from '@weir/engine';
import { Directory } from '../../catalog/directory/directory.service';
import type { Reference } from '../../catalog/owners/lookup-query';
import { isFresh } from '../../catalog/owners/subject';
import { Restarts } from '../../manage/tenants/restarts.job';
import { ENGINE } from '../../platform/engine';
import { ProblemError } from '../../platform/http/problem';
import { SharedWaits } from '../../platform/jobs/shared-waits';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { Ledger } from '../../sync/ledger.service';
import { Fallback } from '../outages/fallback.service';
import type { Answer, Requester, Call, Planned } from './call';
import { CallLookups } from './call-lookups.service';
import { type Group, planCalls, unknownKeys } from './plan-calls';

/** Each further attempt follows a change or a recovery, so this many means something is wrong. */
const MAX_ATTEMPTS = 30;

/** Takes calls through the directory and the fence to the engine, trying again after a change. */
@Injectable()
export class Metering {
  private readonly recoveries: SharedWaits;
  /** By shard: the engine's count of connections when it was last compared with Postgres. */
  private readonly verifiedAt = new Map<string, number>();

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly directory: Directory,
    private readonly ledger: Ledger,
    private readonly fallback: Fallback,
    private readonly lookups: CallLookups,
    private readonly restarts: Restarts,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.recoveries = new SharedWaits(settings.env.WEIR_REDIS_TIMEOUT_MS);
  }

  /** Rejects, having charged nothing, only for a revoked access token or a call that is not valid. */
  async run(requester: Requester, calls: Call[]): Promise<Answer[]> {
    const { directory, engine, clock } = this;
    const answers = calls.map(({ answer }) => answer!);
    let hasWaitedForGrants = false;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (requester.evicted) {
        const token = await directory.token(requester.sha256!).catch(() => undefined);
        if (token === null && !answers.some((answer) => typeof answer === 'object')) {
          throw new ProblemError('unauthorized', 'This access token has been revoked.');
        }
        if (!token) break;
        requester = token;
      }

      const plan = planCalls(directory.cache, engine, requester, calls, answers, clock.nowMs());
      if (plan.misses.length > 0) {
        const references = plan.misses.flatMap((index): Reference[] => {
          const { reference, pricesReference } = calls[index]!;
          return pricesReference ? [reference, pricesReference] : [reference];
        });
        await directory.load(references).catch(() => {
          for (const index of plan.misses) answers[index] = 'unavailable';
        });
        continue;
      }
      if (plan.unindexed.length > 0) {
        await Promise.all(plan.unindexed.map((limits) => limits.index()));
        attempt -= 1;
        continue;
      }
      if (plan.restarted.length > 0 && !hasWaitedForGrants) {
        hasWaitedForGrants = true;
        await Promise.all(plan.restarted.map((tenantId) => this.restarts.waitFor(tenantId)));
        continue;
      }

      const running: Promise<boolean>[] = [];
      for (const [shard, group] of plan.groups) {
        running.push(this.decide(shard, group, requester, calls, answers));
      }
      const finished =
        running.length === 1 ? await running[0] : !(await Promise.all(running)).includes(false);
      if (finished) return answers;
      if ([...plan.groups.values()].some(({ isExpiring }) => isExpiring)) attempt -= 1;
    }
    return answers.map((answer) => answer ?? 'unavailable');
  }

  /** Rejects as `run` would for a call that is not valid, and does nothing else. */
  async validate(requester: Requester, calls: Call[]): Promise<void> {
    const { directory, engine, clock } = this;
    for (;;) {
      const { unindexed } = planCalls(directory.cache, engine, requester, calls, [], clock.nowMs());
      if (unindexed.length === 0) return;
      await Promise.all(unindexed.map((limits) => limits.index()));
    }
  }

  /** Answers the group's calls, or leaves some for another attempt and gives false. */
  private async decide(
    shard: string,
    group: Group,
    requester: Requester,
    calls: Call[],
    answers: Answer[],
  ): Promise<boolean> {
    const { planned, unknown } = group;
    const { connections } = this.engine;
    if (this.verifiedAt.get(shard) !== connections) {
      // A commit would notice an older Redis too, but a read or a refusal has none to wait for.
      await this.recovers(shard);
      this.verifiedAt.set(shard, connections);
    }
    if (this.fallback.isInUse(shard) && this.engine.isAnswering(shard)) {
      await this.fallback.handBack(shard, planned);
    }
    const operations = planned.map(({ operation }) => operation);
    let counted = 0;
    for (const index of unknown) if (calls[index]!.isCounted) counted += calls[index]!.count ?? 1;
    if (counted > 0) operations.push(unknownKeys(requester, counted));
    const result = await this.engine.run(shard, {
      operations,
      revision: () =>
        this.engine.connections === connections && this.isFresh(group)
          ? this.directory.revision
          : -1,
    });

    if (result.kind === 'decided') {
      const unsure: Planned[] = [];
      const leftOut: Planned[] = [];
      planned.forEach((call, position) => {
        const outcome = result.outcomes[position]!;
        if (outcome.status === 'needs_lookup') unsure.push(call);
        else if (outcome.status === 'needs_totals') leftOut.push(call);
        else if (outcome.status === 'expiring') group.isExpiring = true;
        else answers[call.index] = this.answerTo(call, outcome);
      });
      for (const index of unknown) answers[index] = 'key_unknown';
      if (unsure.length > 0) await this.lookUp(shard, unsure, calls, answers);
      if (leftOut.length > 0) await this.lookUpTotals(leftOut, calls, answers);
      return unsure.length === 0 && leftOut.length === 0 && !group.isExpiring;
    } else if (result.kind === 'other-period') {
      return false;
    } else if (result.kind === 'stale') {
      const caughtUp = await this.directory.catchUp(result.fence, result.changes).then(
        () => true,
        () => false,
      );
      if (caughtUp) return false;
      for (const index of [...unknown, ...planned.map(({ index }) => index)]) {
        answers[index] = 'unavailable';
      }
      return true;
    } else if (result.kind === 'unrestored' && (await this.recovers(shard))) {
      return false;
    } else if (result.kind === 'unavailable' && result.reason === 'overloaded') {
      for (const { index } of planned) answers[index] = 'unavailable';
    } else if (!(await this.fallback.decide(shard, this.withNewHolds(planned, calls), answers))) {
      return false;
    }
    for (const index of unknown) answers[index] = 'key_unknown';
    return true;
  }

  /** Redis may have made these reservations, and rolling that back releases their holds' ids for good. */
  private withNewHolds(planned: Planned[], calls: Call[]): Planned[] {
    return planned.map((call) => {
      const { index, subject, operation } = call;
      if (operation.action.verb !== 'reserve') return call;
      const anew = calls[index]!.operationFor(subject, this.clock.nowMs());
      return { ...call, operation: { ...operation, ...anew } };
    });
  }

  /** Gives calls what Postgres has of them for their next attempt. */
  private async lookUp(
    shard: string,
    unsure: Planned[],
    calls: Call[],
    answers: Answer[],
  ): Promise<void> {
    // Asked again, the engine needs what Postgres has yet to fold.
    if (unsure.some(({ index }) => calls[index]!.lookup)) await this.ledger.isCaughtUp();
    const operations = unsure.map(({ operation }) => operation);
    (await this.lookups.find(shard, operations)).forEach((lookup, position) => {
      const { index } = unsure[position]!;
      if (lookup) calls[index]!.lookup = lookup;
      else answers[index] = 'unavailable';
    });
  }

  /** Likewise for budgets that the engine may have had no room for. */
  private async lookUpTotals(leftOut: Planned[], calls: Call[], answers: Answer[]): Promise<void> {
    if (leftOut.some(({ index }) => calls[index]!.totals)) await this.ledger.isCaughtUp();
    const operations = leftOut.map(({ operation }) => operation);
    const found = await this.lookups.findTotals(operations);
    leftOut.forEach(({ index }, position) => {
      if (found) calls[index]!.totals = found[position];
      else answers[index] = 'unavailable';
    });
  }

  private answerTo({ subject, operation }: Planned, outcome: Outcome): Answer {
    if (outcome.status !== 'damaged') return { subject, operation, outcome, degraded: false };
    const tenantId = operation.tenant.id;
    const accounts = [subject.key?.id ?? tenantId, tenantId].map((ownerId) => {
      return { tenantId, ownerId, balanceId: '' };
    });
    this.ledger.repair(tenantId, [...accounts, ...balancesOf(operation)]);
    return 'unavailable';
  }

  private isFresh({ planned, parts, freshAt }: Group): boolean {
    if (freshAt === this.directory.cache.evictions) return true;
    return isFresh(parts) && planned.every(({ subject }) => isFresh(subject.parts));
  }

  private recovers(shard: string): Promise<boolean> {
    return this.recoveries.succeeds(shard, () => this.ledger.verify(shard));
  }
}
