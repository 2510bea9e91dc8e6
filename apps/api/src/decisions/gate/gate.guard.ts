import { Injectable } from '@nestjs/common';
import type { CallDecision, GateSettings, Problem } from '@weir/contracts';
import { httpRefusal, isPreflight, rateLimitFields, readableFrom } from '@weir/http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { setTimeout } from 'node:timers/promises';
import { ProblemError } from '../../platform/http/problem';
import { PROBLEM_TYPE, problemBody } from '../../platform/http/problem.filter';
import { CheckCall } from '../calls';
import { Decisions } from '../decisions.service';
import { Requesters } from '../requesters.service';
import { gateCheck } from './gate-call';

const DEFAULT_GATE: GateSettings = {};

function refuse(reply: FastifyReply, problem: Problem): false {
  reply
    .status(problem.status)
    .headers(readableFrom(reply.request.headers.origin))
    .header('x-weir-code', problem.code)
    .type(PROBLEM_TYPE)
    .send(JSON.stringify(problem));
  return false;
}

function refuseClient(reply: FastifyReply, decision: CallDecision, gate: GateSettings): false {
  const { status, headers, problem } = httpRefusal(decision);
  return refuse(reply.headers(headers), {
    ...problem,
    status: status === 429 ? (gate.refusalStatus ?? status) : status,
    requestId: reply.request.id,
  });
}

/** An identity that is missing is sent empty, so that a gateway overwrites a forged one. */
function admit(reply: FastifyReply, code: string, keyId = '', tenantId = ''): true {
  reply
    .header('x-weir-code', code)
    .header('x-weir-key-id', keyId)
    .header('x-weir-tenant-id', tenantId);
  return true;
}

/** Admits a gateway's client by its API key, or sends the refusal. */
@Injectable()
export class GateGuard {
  constructor(
    private readonly requesters: Requesters,
    private readonly decisions: Decisions,
  ) {}

  async admits(request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const { headers } = request;
    try {
      const requester = await this.requesters.withToken(
        String(headers['x-weir-token'] ?? ''),
        request.socket,
      );
      // By the request's own method. X-Forwarded-Method could be the client's, to get in unchecked.
      if (isPreflight(request)) return admit(reply, 'preflight');

      const gate = requester?.gate ?? DEFAULT_GATE;
      const call = new CheckCall(gateCheck(headers, gate));
      const decision = (await this.decisions.decide(requester, [call]))[0]!;

      if (!decision.allowed) return refuseClient(reply, decision, gate);
      if (decision.waitMs) await setTimeout(decision.waitMs);
      reply.headers(rateLimitFields(decision));
      return admit(reply, 'ok', decision.keyId, decision.keyId && decision.tenantId);
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      // The client is not at fault, and must not be told to mend its key.
      const detail =
        "The gateway's access token in X-Weir-Token is missing, wrong or may not decide.";
      return refuse(reply, problemBody(500, error.code, detail, request.id));
    }
  }
}
