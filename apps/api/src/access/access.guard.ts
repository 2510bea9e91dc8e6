import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { notFound } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { Authenticator } from './authenticator.service';
import { authorize } from './caller';
import { findSession, sessionEnded } from './portal-visitor';

/** Admits a request by its route's declared access. A route that declares none is closed. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    await this.admit(context.switchToHttp().getRequest());
    return true;
  }

  /** Rejects with the refusal. It needs no body. */
  async admit(request: FastifyRequest): Promise<void> {
    const { route } = request.routeOptions.config;
    if (!route) throw new Error('The route declares no access');

    if (route.access === 'public') {
      this.authenticator.refuseCrossSiteWrite(request);
    } else if (route.access === 'portal') {
      this.authenticator.refuseCrossSiteWrite(request);
      const { prisma } = this.database;
      request.visitor = await findSession(prisma, request, this.clock.now(), this.settings);
      if (!request.visitor) throw sessionEnded();
    } else if (route.access === 'monitor') {
      authorize(await this.authenticator.authenticateFromCache(request), route.access);
    } else if (route.access !== 'key') {
      const caller = await this.authenticator.authenticate(request);
      const { id } = request.params as { id?: string };
      // Platform routes with an id are a tenant's, and another tenant's must look absent.
      const elsewhere = id !== undefined && caller.tenantId !== null && id !== caller.tenantId;
      if (route.access === 'platform' && caller.role === 'admin' && elsewhere) {
        throw notFound('tenant');
      }
      authorize(caller, route.access);
      request.caller = caller;
    }
  }
}
