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
  json: string | Buffer,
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

/** The items of a JSON list, as bytes that grow by pieces. */
class Items {
  readonly pieces: Buffer[] = [];

  add(items: unknown[]): void {
    if (items.length === 0) return;
    const text = JSON.stringify(items).slice(1, -1);
    this.pieces.push(Buffer.from(this.pieces.length > 0 ? `,${text}` : text));
  }
}

/** A batch's answer. Each part is turned into bytes as it comes, so that no step takes long. */
export class BatchReply {
  private readonly isCompact: boolean;
  private readonly rows = new Items();
  private readonly samples = new Items();
  private sampleCount = 0;

  constructor(private readonly reply: FastifyReply) {
    this.isCompact = reply.request.headers.accept?.includes(COMPACT_TYPE) ?? false;
  }

  add(decisions: CallDecision[]): void {
    if (!this.isCompact) return this.rows.add(decisions);
    const { limits, rows } = compact(decisions, this.sampleCount);
    this.rows.add(rows);
    this.samples.add(limits);
    this.sampleCount += limits.length;
  }

  send(): void {
    const opening = this.isCompact
      ? [Buffer.from('{"limits":['), ...this.samples.pieces, Buffer.from('],"rows":[')]
      : [Buffer.from('{"decisions":[')];
    const json = Buffer.concat([...opening, ...this.rows.pieces, Buffer.from(']}')]);
    sendJson(this.reply, 200, this.isCompact ? { 'content-type': COMPACT_TYPE } : {}, json);
  }
}
