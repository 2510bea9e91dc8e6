import { Inject, Injectable } from '@nestjs/common';
import type { Engine } from '@weir/engine';
import { Directory } from '../directory/directory.service';
import type { Reference } from '../directory/lookup-query';
import { isFresh, type Perishable } from '../directory/subject';
import { UsageWriter } from '../ledger/usage-writer.service';
import { ENGINE } from '../platform/engine';
import { ProblemError } from '../platform/problem';
import { Settings } from '../platform/settings';
import { succeedsWithin } from '../platform/waiting';
import type { Answer, Asker, Call, Planned } from './call';
import { Fallback } from './fallback.service';

/** Each further attempt follows a change or a recovery, so this many means something is wrong. */
const MAX_ATTEMPTS = 30;

/** One request's calls on one shard. */
interface Group {
  planned: Planned[];
  /** Calls for unknown keys. They pass the fence too, as an import may have made them known. */
  unknown: number[];
  /** All that the plan relies on. */
  parts: Perishable[];
  /** The cache's count of evictions when all of that was fresh. */
  freshAt: number;
}

/** Takes calls through the directory and the fence to the engine, trying again after a change. */
@Injectable()
export class Metering {
  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly directory: Directory,
    private readonly usageWriter: UsageWriter,
    private readonly fallback: Fallback,
    private readonly settings: Settings,
  ) {}

  /** Rejects, having charged nothing, only if the asker's access token turns out to be revoked. */
  async run(asker: Asker, calls: Call[]): Promise<Answer[]> {
    const answers = new Array<Answer>(calls.length);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (asker.evicted) {
        const token = await this.directory.token(asker.sha256!).catch(() => undefined);
        if (token === null && !answers.some((answer) => typeof answer === 'object')) {
          throw new ProblemError('unauthorized', 'This access token has been revoked.');
        }
        if (!token) break;
        asker = token;
      }

      const { groups, misses } = this.plan(asker, calls, answers);
      if (misses.length > 0) {
        const references = misses.map((index): Reference => calls[index]!.reference);
        await this.directory.load(references).catch(() => {
          for (const index of misses) answers[index] = 'unavailable';
        });
        continue;
      }

      const running: Promise<boolean>[] = [];
      for (const [shard, group] of groups) running.push(this.decide(shard, group, answers));
      const finished =
        running.length === 1 ? await running[0] : !(await Promise.all(running)).includes(false);
      if (finished) return answers;
    }
    return Array.from(answers, (answer) => answer ?? 'unavailable');
  }

  /** Sorts the calls not yet answered by shard, from the cache alone. */
  private plan(
    asker: Asker,
    calls: Call[],
    answers: Answer[],
  ): { groups: Map<string, Group>; misses: number[] } {
    const { cache } = this.directory;
    const nowMs = this.engine.nowMs();
    const groups = new Map<string, Group>();
    const misses: number[] = [];
    for (let index = 0; index < calls.length; index++) {
      if (answers[index]) continue;
      const call = calls[index]!;
      const subject = cache.subject(call.reference, nowMs);
      if (subject === undefined) {
        misses.push(index);
        continue;
      }

      const visible = subject && (asker.tenantId === null || asker.tenantId === subject.tenant.id);
      const operation = visible ? call.operationFor(subject, nowMs) : undefined;
      const shard = this.engine.shardOf(
        operation?.tenant.id ?? asker.tenantId ?? call.reference.value,
      );
      let group = groups.get(shard);
      if (!group)
        groups.set(
          shard,
          (group = {
            planned: [],
            unknown: [],
            parts: [asker],
            freshAt: asker.evicted ? -1 : cache.evictions,
          }),
        );
      if (subject && operation) {
        group.planned.push({ index, subject, operation });
      } else {
        group.unknown.push(index);
        group.parts.push(cache.unknownMark);
      }
    }
    return { groups, misses };
  }

  /** Answers the group's calls, or leaves them all for another attempt and gives false. */
  private async decide(shard: string, group: Group, answers: Answer[]): Promise<boolean> {
    const { planned, unknown } = group;
    if (this.fallback.isInUse(shard) && this.engine.isAnswering(shard))
      await this.fallback.handBack(shard);
    const result = await this.engine.run(shard, {
      operations: planned.map(({ operation }) => operation),
      revision: () => (this.isFresh(group) ? this.directory.revision : -1),
    });

    if (result.kind === 'decided') {
      planned.forEach(({ index, subject, operation }, position) => {
        answers[index] = {
          subject,
          operation,
          outcome: result.outcomes[position]!,
          degraded: false,
        };
      });
    } else if (result.kind === 'stale') {
      const caughtUp = await this.directory.catchUp(result.fence, result.changes).then(
        () => true,
        () => false,
      );
      if (caughtUp) return false;
      for (const index of [...unknown, ...planned.map(({ index }) => index)])
        answers[index] = 'unavailable';
      return true;
    } else if (result.kind === 'unrestored' && (await this.recovers(shard))) {
      return false;
    } else if (result.kind === 'unavailable' && result.reason === 'overloaded') {
      for (const { index } of planned) answers[index] = 'unavailable';
    } else {
      await this.fallback.decide(shard, planned, answers);
    }
    for (const index of unknown) answers[index] = 'key_unknown';
    return true;
  }

  private isFresh({ planned, parts, freshAt }: Group): boolean {
    if (freshAt === this.directory.cache.evictions) return true;
    return isFresh(parts) && planned.every(({ subject }) => isFresh(subject.parts));
  }

  private recovers(shard: string): Promise<boolean> {
    return succeedsWithin(this.settings.env.WEIR_REDIS_TIMEOUT_MS, this.usageWriter.tend(shard));
  }
}
