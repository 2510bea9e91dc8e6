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
  json: string,
): void {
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
  sendJson(reply, status, rateLimitFields(decision), JSON.stringify(decision));
}

const itemsOf = (list: unknown[]): string => JSON.stringify(list).slice(1, -1);

/** A batch's answer. Each part is turned into text as it comes, so that no step takes long. */
export class BatchReply {
  private readonly isCompact: boolean;
  private readonly rows: string[] = [];
  private readonly samples: string[] = [];
  private sampleCount = 0;

  constructor(private readonly reply: FastifyReply) {
    this.isCompact = reply.request.headers.accept?.includes(COMPACT_TYPE) ?? false;
  }

  add(decisions: CallDecision[]): void {
    if (!this.isCompact) return void this.rows.push(itemsOf(decisions));
    const { limits, rows } = compact(decisions, this.sampleCount);
    this.rows.push(itemsOf(rows));
    if (limits.length > 0) this.samples.push(itemsOf(limits));
    this.sampleCount += limits.length;
  }

  send(): void {
    const rows = this.rows.join();
    if (!this.isCompact) return sendJson(this.reply, 200, {}, `{"decisions":[${rows}]}`);
    const json = `{"limits":[${this.samples.join()}],"rows":[${rows}]}`;
    sendJson(this.reply, 200, { 'content-type': COMPACT_TYPE }, json);
  }
}
