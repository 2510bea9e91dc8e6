import { type CallDecision, DECISION_STATUS, type DecisionCode } from '@weir/contracts';
import { compact, COMPACT_TYPE, rateLimitFields } from '@weir/http';
import type { FastifyReply } from 'fastify';
import { ProblemError } from '../platform/http/problem';

const JSON_TYPE = 'application/json; charset=utf-8';

/** What only a batch answers as a decision. */
const PROBLEMS = {
  idempotency_conflict: 'This idempotencyKey was used with another cost or other labels.',
  reservation_closed: 'The reservation was already settled or released.',
  reservation_expired: 'The reservation has expired.',
};

/** Straight to Node: no hook applies to these routes, and Fastify would copy every header. */
function sendJson(
  reply: FastifyReply,
  status: number,
  headers: Record<string, string>,
  body: object,
): void {
  const json = JSON.stringify(body);
  headers['content-type'] ??= JSON_TYPE;
  headers['content-length'] = String(Buffer.byteLength(json));
  reply.hijack().raw.writeHead(status, headers).end(json);
}

export function sendDecision(reply: FastifyReply, decision: CallDecision): void {
  if (!decision.allowed && decision.code in PROBLEMS) {
    const code = decision.code as keyof typeof PROBLEMS;
    throw new ProblemError(code, PROBLEMS[code]);
  }
  const status = DECISION_STATUS[decision.code as DecisionCode];
  sendJson(reply, status, rateLimitFields(decision), decision);
}

export function sendDecisions(reply: FastifyReply, decisions: CallDecision[]): void {
  if (reply.request.headers.accept?.includes(COMPACT_TYPE)) {
    sendJson(reply, 200, { 'content-type': COMPACT_TYPE }, compact(decisions));
  } else {
    sendJson(reply, 200, {}, { decisions });
  }
}
