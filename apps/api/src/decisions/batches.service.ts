import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { setImmediate } from 'node:timers/promises';
import { Directory } from '../catalog/directory/directory.service';
import type { Subject } from '../catalog/owners/subject';
import { afterAnswer, hasLeft } from '../platform/http/answer-end';
import { bytesOf } from '../platform/http/json-body';
import { problemOf } from '../platform/http/problem';
import { Headroom } from '../platform/jobs/headroom';
import { Lines } from '../platform/jobs/lines';
import { Clock } from '../platform/time/clock';
import { partsOf } from './batch-parts';
import { BatchReply } from './decision-replies';
import { Decisions } from './decisions.service';
import { FoldPace } from './fold-pace.service';
import type { Call, Requester } from './metering/call';
import { Metering } from './metering/metering.service';

/** Of one tenant's batches of several parts, whose answers are in memory until they are sent. */
const IN_HAND_WORK = 10_000;
/** In all, so that the largest batch is still answered before a proxy gives up. */
const MAX_BATCH_REST_MS = 15_000;

/** Decides a batch in parts, between which other tenants' calls have Redis and this thread. */
@Injectable()
export class Batches {
  private readonly lines = new Lines(IN_HAND_WORK);

  constructor(
    private readonly directory: Directory,
    private readonly metering: Metering,
    private readonly decisions: Decisions,
    private readonly pace: FoldPace,
    private readonly headroom: Headroom,
    private readonly clock: Clock,
  ) {}

  async answer(
    requester: Requester | undefined,
    calls: Call[],
    reply: FastifyReply,
  ): Promise<void> {
    const subjects = requester ? await this.subjectsOf(requester, calls) : [];
    const bodyBytes = bytesOf(reply.request);
    const { parts, work, tenantId } = partsOf(calls, subjects, bodyBytes, this.clock.nowMs());
    if (requester && parts.length > 1) {
      if (!(await this.takeTurn(tenantId, work, reply))) return;
      await this.validate(requester, parts.slice(1));
    }

    if (requester?.tenantId) await this.pace.admit(requester.tenantId, work, bodyBytes);

    const answer = new BatchReply(reply);
    const paced = parts.length > 1 ? requester?.tenantId : undefined;
    for (const part of parts) {
      const isFirst = part === parts[0];
      if (paced) await this.headroom.rest(paced, MAX_BATCH_REST_MS / parts.length);
      else if (!isFirst) await setImmediate();
      if (!isFirst && hasLeft(reply)) break;
      const startedAt = performance.now();
      const decisions = await this.decisions.decide(requester, part).catch((error: unknown) => {
        // A problem says that nothing was charged, so a change since the first part cannot be one.
        if (isFirst || !problemOf(error)) throw error;
        return this.decisions.decide(undefined, part);
      });
      answer.add(decisions);
      const tookMs = performance.now() - startedAt;
      if (paced) this.headroom.noteStep(paced, tookMs);
      else if (parts.length === 1) this.headroom.noteCall(tookMs);
    }
    this.decisions.rollBackIfGone(reply, parts.flat());
    answer.send();
  }

  /** A call whose subject cannot be looked up is answered here. */
  private async subjectsOf(
    { tenantId }: Requester,
    calls: Call[],
  ): Promise<(Subject | null | undefined)[]> {
    const { cache } = this.directory;
    const find = (): (Subject | null | undefined)[] =>
      calls.map(({ answer, reference }) => {
        const subject = answer ? null : cache.subject(reference);
        return subject && tenantId !== null && subject.tenant.id !== tenantId ? null : subject;
      });
    const known = find();
    if (!known.includes(undefined)) return known;
    const misses = calls.filter((_, index) => known[index] === undefined);
    await this.directory.load(misses.map(({ reference }) => reference)).catch(() => {
      for (const call of misses) call.answer = 'unavailable';
    });
    return find();
  }

  /** False if the caller leaves first. The turn lasts until the answer has been sent. */
  private takeTurn(tenantId: string, work: number, reply: FastifyReply): Promise<boolean> {
    return new Promise((resolve) => {
      if (hasLeft(reply)) return resolve(false);
      const leave = this.lines.enter(tenantId, work, () => resolve(true));
      afterAnswer(reply, () => {
        resolve(false);
        leave();
      });
    });
  }

  private async validate(requester: Requester, parts: Call[][]): Promise<void> {
    for (const part of parts) {
      const doubtful = part.filter(({ mayBeInvalid }) => mayBeInvalid);
      if (doubtful.length === 0) continue;
      await this.metering.validate(requester, doubtful);
      await setImmediate();
    }
  }
}
