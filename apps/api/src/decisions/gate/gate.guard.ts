import { Injectable } from '@nestjs/common';
import type { CallDecision, CheckRequest, GateSettings, Problem } from '@weir/contracts';
import { httpRefusal, isPreflight, rateLimitFields, readableFrom } from '@weir/http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { setTimeout } from 'node:timers/promises';
import { Directory } from '../../catalog/directory/directory.service';
import { isDeleted, refusalFor } from '../../catalog/owners/eligibility';
import { ProblemError } from '../../platform/http/problem';
import { PROBLEM_TYPE, problemBody } from '../../platform/http/problem.filter';
import { Clock } from '../../platform/time/clock';
import { Decisions } from '../decisions.service';
import { FoldPace } from '../fold-pace.service';
import type { Call, Requester } from '../metering/call';
import { Requesters } from '../requesters.service';
import { GateCall, gateCheck, SiteCall } from './gate-call';

const DEFAULT_GATE: GateSettings = {};
const PREFLIGHT_DETAIL = 'This is a CORS preflight. The gateway must answer it itself.';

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
function admit(reply: FastifyReply, keyId = '', tenantId = ''): true {
  reply
    .header('x-weir-code', 'ok')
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
    private readonly pace: FoldPace,
    private readonly directory: Directory,
    private readonly clock: Clock,
  ) {}

  async admits(request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const { headers } = request;
    try {
      const requester = await this.requesters.withToken(
        String(headers['x-weir-token'] ?? ''),
        request.socket,
      );
      if (isPreflight(request)) {
        const { headers, problem } = httpRefusal();
        const refusal = { ...problem, detail: PREFLIGHT_DETAIL, requestId: request.id };
        return refuse(reply.headers(headers), refusal);
      }

      const gate = requester?.gate ?? DEFAULT_GATE;
      const check = gateCheck(headers, gate);
      if (requester?.tenantId)
        await this.pace.admit(requester.tenantId, 1, JSON.stringify(check).length);
      const calls: Call[] = [];
      const decision = await this.decide(requester, check, gate, calls);

      if (!decision.allowed) return refuseClient(reply, decision, gate);
      if (decision.waitMs) await setTimeout(decision.waitMs);
      this.decisions.rollBackIfGone(reply, calls);
      reply.headers(rateLimitFields(decision));
      return admit(reply, decision.keyId, decision.keyId && decision.tenantId);
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      // The client is not at fault, and must not be told to mend its key.
      const detail =
        "The gateway's access token in X-Weir-Token is missing, wrong or may not decide.";
      return refuse(reply, problemBody(500, error.code, detail, request.id));
    }
  }

  /**
   * A key is no way round the keyless tenant's limits by label. They come before the key's own, so
   * that a customer is not billed for what they refuse, but after a wrong key's 401. Each is added to `calls`.
   */
  private async decide(
    requester: Requester | undefined,
    check: CheckRequest,
    { keylessTenantId }: GateSettings,
    calls: Call[],
  ): Promise<CallDecision> {
    const call = new GateCall(check);
    calls.push(call);
    const decideOwn = (): Promise<CallDecision> => this.decisions.decideOne(requester, call);
    if (keylessTenantId === undefined || check.key === undefined) return decideOwn();

    // If the key looks unusable and is allowed after all, the cache was behind.
    const tenantId = await this.tenantOfUsableKey(call);
    const early =
      tenantId === undefined || tenantId === keylessTenantId ? await decideOwn() : undefined;
    if (early && (!early.allowed || early.tenantId === keylessTenantId)) return early;

    const siteCall = new SiteCall(keylessTenantId, check);
    calls.push(siteCall);
    const site = await this.decisions.decideOne(requester, siteCall);
    if (!site.allowed && siteCall.meetsLimits && site.code !== 'key_unknown') return site;
    const own = early ?? (await decideOwn());
    return { ...own, waitMs: Math.max(own.waitMs ?? 0, site.waitMs ?? 0) };
  }

  private async tenantOfUsableKey({ reference }: GateCall): Promise<string | undefined> {
    const { cache } = this.directory;
    // The check itself reports a failure to load.
    if (cache.subject(reference) === undefined)
      await this.directory.load([reference]).catch(() => {});
    const subject = cache.subject(reference);
    const nowMs = this.clock.nowMs();
    if (!subject || cache.isRetired(reference, subject, nowMs)) return undefined;
    return isDeleted(subject) || refusalFor(subject, undefined, nowMs)
      ? undefined
      : subject.tenant.id;
  }
}
