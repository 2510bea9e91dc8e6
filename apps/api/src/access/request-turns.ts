import { Injectable } from '@nestjs/common';
import { type Route, routes } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { afterAnswer, hasLeft } from '../platform/http/answer-end';
import { bytesOf } from '../platform/http/json-body';
import { ProblemError } from '../platform/http/problem';
import { Headroom } from '../platform/jobs/headroom';
import { Turns } from '../platform/jobs/turns';
import { succeedsWithin } from '../platform/jobs/waiting';
import { AccessGuard } from './access.guard';

/** Their cost follows from what is stored or asked for, and not from how many items a page has. */
const REPORTS = new Set<Route>([
  routes.getUsage,
  routes.listRefusals,
  routes.listRefusedCalls,
  routes.listLoggedCalls,
  routes.listBudgetOutlooks,
  routes.listKeyHolds,
  routes.listTenantHolds,
  routes.listAuditEvents,
  routes.listDeliveries,
  routes.getPortalUsage,
  routes.getPortalBreakdown,
  routes.listPortalRefusals,
  routes.listPortalCalls,
  routes.simulate,
]);

/** After a longer wait for its turn, a request's credential is checked again. */
const TRUSTED_FOR_MS = 5;
/** A request that is larger, with its answer, is heavy work. */
const LIGHT_BYTES = 64 * 1024;
/** Larger ones in a row would hold up the first call for too long, so each is followed by a rest. */
const HUGE_BYTES = 512 * 1024;
const HUGE_REST_MS = 100;
const ANSWER_PATIENCE_MS = 1000;

/** The tenant whose credential a request came with, once it has been admitted; else null. */
export function tenantOf({ caller, visitor }: FastifyRequest): string | null {
  return visitor?.tenant.id ?? caller?.tenantId ?? null;
}

/** Keeps a tenant's requests, other than decisions, to a share of the process and of its connections. */
@Injectable()
export class RequestTurns {
  /** A third of the management pool. It also bounds a tenant's place in the queue for the change lock. */
  private readonly managing = new Turns({
    eachTenant: 2,
    allTenants: Infinity,
    platform: Infinity,
  });
  /** Leaves a connection of the reports' pool to the jobs. */
  private readonly reporting = new Turns({ eachTenant: 1, allTenants: 3, platform: 2 });
  /** A report stays in memory until its reader has taken it. */
  private readonly sending = new Turns({ eachTenant: 4, allTenants: Infinity, platform: Infinity });
  /** Or all that waited for a rest to end would begin at once. */
  private readonly resting = new Turns({ eachTenant: 1, allTenants: Infinity, platform: 0 });

  constructor(
    private readonly guard: AccessGuard,
    private readonly headroom: Headroom,
  ) {}

  /** Runs `handle` in the turn of the request's tenant, unless its caller has left by then. */
  async run<Result>(
    request: FastifyRequest,
    reply: FastifyReply,
    handle: () => Promise<Result>,
  ): Promise<Result> {
    const arrivedAt = performance.now();
    const tenantId = tenantOf(request);
    const work = async (): Promise<Result> => {
      if (performance.now() - arrivedAt > TRUSTED_FOR_MS) {
        if (hasLeft(reply)) throw new ProblemError('unavailable', 'The caller has left.');
        await this.guard.admit(request);
      }
      if (tenantId) this.noteIfHeavy(tenantId, request, reply);
      return handle();
    };
    if (!REPORTS.has(request.routeOptions.config.route!)) {
      return this.managing.run(tenantId, () =>
        tenantId && this.headroom.isHeavy(tenantId)
          ? this.afterRest(tenantId, reply, work)
          : work(),
      );
    }
    afterAnswer(reply, await this.sending.take(tenantId));
    const report = (): Promise<Result> => this.reporting.run(tenantId, work);
    // Other tenants wait for a report's turn, so none is held at rest.
    return tenantId ? this.afterRest(tenantId, reply, report) : report();
  }

  private async afterRest<Result>(
    tenantId: string,
    reply: FastifyReply,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const end = await this.resting.take(tenantId);
    try {
      await this.headroom.rest(tenantId);
      return await work();
    } finally {
      // Only its answer tells whether the next one must rest.
      const answered = new Promise<void>((resolve) => afterAnswer(reply, resolve));
      void succeedsWithin(this.headroom.isHeavy(tenantId) ? ANSWER_PATIENCE_MS : 0, answered).then(
        end,
      );
    }
  }

  private noteIfHeavy(tenantId: string, request: FastifyRequest, reply: FastifyReply): void {
    const { socket } = request;
    const startedAt = performance.now();
    const sentBefore = socket.bytesWritten;
    afterAnswer(reply, () => {
      const bytes = bytesOf(request) + socket.bytesWritten - sentBefore;
      if (bytes <= LIGHT_BYTES) return;
      const leastRestMs = bytes > HUGE_BYTES ? HUGE_REST_MS : 0;
      this.headroom.noteStep(tenantId, performance.now() - startedAt, leastRestMs);
    });
  }
}
