import { Body, Controller, Param, Res } from '@nestjs/common';
import {
  type BodyOf,
  type CreatePortalLink,
  type PortalLink,
  type PortalSession,
  type Routes,
  routes,
} from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Caller } from '../access/caller';
import type { Visitor } from '../access/portal-visitor';
import { CurrentCaller, CurrentVisitor, Serve } from '../access/route.decorator';
import type { Committed } from '../catalog/changes/changes.service';
import { RequestOrigin } from '../manage/operators/request-origin.decorator';
import { PortalSessions } from './portal-sessions.service';

@Controller()
export class PortalSessionsController {
  constructor(private readonly sessions: PortalSessions) {}

  @Serve(routes.createPortalLink)
  link(
    @CurrentCaller() caller: Caller,
    @Param('id') tenantId: string,
    @Body() body: CreatePortalLink,
    @RequestOrigin() origin: string,
  ): Promise<Committed<PortalLink>> {
    return this.sessions.link(caller, tenantId, body, origin);
  }

  @Serve(routes.openPortal)
  open(
    @Body() { token }: BodyOf<Routes['openPortal']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<PortalSession> {
    return this.sessions.open(token, reply);
  }

  @Serve(routes.getPortalSession)
  describe(@CurrentVisitor() visitor: Visitor): Promise<PortalSession> {
    return this.sessions.describe(visitor);
  }

  @Serve(routes.closePortal)
  close(
    @CurrentVisitor() visitor: Visitor,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    return this.sessions.close(visitor, reply);
  }
}
