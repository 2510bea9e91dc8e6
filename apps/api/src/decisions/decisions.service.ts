import { Injectable } from '@nestjs/common';
import type { CallDecision, Decision, DecisionCode } from '@weir/contracts';
import { decisionOf, decisionsOf, idempotencyOf, recordsOf, undosOf } from '@weir/engine';
import type { FastifyReply } from 'fastify';
import { randomUUID } from 'node:crypto';
import { scopesInForce } from '../catalog/owners/eligibility';
import { hasLeft } from '../platform/http/answer-end';
import { Headroom } from '../platform/jobs/headroom';
import { Metrics } from '../platform/metrics';
import { Rollbacks } from '../sync/rollbacks.service';
import type { Answer, Call, Metered, Requester } from './metering/call';
import { Metering } from './metering/metering.service';

const UNAVAILABLE_RETRY_MS = 1000;

function bareRefusal(code: CallDecision['code']): CallDecision {
  const retryAfterMs = code === 'unavailable' ? UNAVAILABLE_RETRY_MS : null;
  return { allowed: false, code, retryAfterMs, limits: [] };
}

/** Adds what the engine does not know of. */
function completed(decision: Decision, metered: Metered, call: Call): CallDecision {
  const { subject, operation, outcome, degraded } = metered;
  if (decision.code === 'key_unknown') return bareRefusal(decision.code);
  if (decision.allowed) {
    const { action } = operation;
    const given = action.verb === 'reserve' ? action.reservationId : call.reservationId;
    if (given) decision.reservationId = outcome.reservationId ?? given;
    const scopes = scopesInForce(subject, outcome.atMs);
    if (scopes) decision.scopes = scopes;
    if (subject.key?.metadata) decision.metadata = subject.key.metadata;
  }
  if (degraded) decision.degraded = true;
  return decision;
}

function addDecisions(decisions: CallDecision[], answer: Answer, call: Call): void {
  const { count = 1 } = call;
  if (typeof answer === 'string') {
    for (let added = 0; added < count; added++) decisions.push(bareRefusal(answer));
    return;
  }
  const { operation, outcome } = answer;
  if (outcome.status === 'reservation_closed' || outcome.status === 'reservation_expired') {
    decisions.push(bareRefusal(outcome.status));
  } else if (count === 1) {
    decisions.push(completed(decisionOf(operation, outcome), answer, call));
  } else {
    for (const one of decisionsOf(operation, outcome)) decisions.push(completed(one, answer, call));
  }
}

/** Turns calls into the decisions that callers are given, and counts them. */
@Injectable()
export class Decisions {
  constructor(
    private readonly metering: Metering,
    private readonly rollbacks: Rollbacks,
    private readonly headroom: Headroom,
    private readonly metrics: Metrics,
  ) {}

  /**
   * A decision for each call, or for each of its `count`. No requester means that the caller's
   * access token could not be looked up.
   */
  async decide(requester: Requester | undefined, calls: Call[]): Promise<CallDecision[]> {
    const startedAt = performance.now();
    const answers = requester
      ? await this.metering.run(requester, calls)
      : calls.map(({ answer }): Answer => answer ?? 'unavailable');
    const decisions: CallDecision[] = [];
    calls.forEach((call, index) => addDecisions(decisions, (call.answer = answers[index]!), call));

    const counts = this.metrics.decisions;
    for (const { code } of decisions) if (code in counts) counts[code as DecisionCode] += 1;
    this.metrics.latency.observe((performance.now() - startedAt) / 1000);
    return decisions;
  }

  /** A call that came alone. Its time tells whether heavy work leaves room. */
  async decideOne(requester: Requester | undefined, call: Call): Promise<CallDecision> {
    const startedAt = performance.now();
    const [decision] = await this.decide(requester, [call]);
    this.headroom.noteCall(performance.now() - startedAt);
    return decision!;
  }

  /**
   * Rolls back the checks and reservations of a caller that has left before its answer. One with an
   * idempotency key stands, as its retry may be on the way.
   */
  rollBackIfGone(reply: FastifyReply, calls: Call[]): void {
    if (!hasLeft(reply)) return;
    const records = calls.flatMap(({ answer, isCounted }) =>
      isCounted && typeof answer === 'object' && !idempotencyOf(answer.operation.action)
        ? recordsOf([answer.operation], [answer.outcome])
        : [],
    );
    const allowed = records.filter(({ outcome }) => outcome.status === 'done');
    if (allowed.length > 0) this.rollbacks.start(undosOf(allowed, randomUUID()));
  }
}
