import { Body, Controller, Param, Query, Res } from '@nestjs/common';
import {
  type BodyOf,
  type CreatePortalLink,
  type LivePortalLink,
  type Page,
  type PortalLink,
  type PortalSession,
  type QueryOf,
  type Routes,
  routes,
} from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Caller } from '../access/caller';
import type { Visitor } from '../access/portal-visitor';
import { CurrentCaller, CurrentVisitor, Serve } from '../access/route.decorator';
import type { Committed } from '../catalog/changes/changes.service';
import { RequestOrigin } from '../manage/operators/request-origin.decorator';
import { PortalLinks } from './portal-links.service';
import { PortalSessions } from './portal-sessions.service';

@Controller()
export class PortalSessionsController {
  constructor(
    private readonly links: PortalLinks,
    private readonly sessions: PortalSessions,
  ) {}

  @Serve(routes.createPortalLink)
  link(
    @CurrentCaller() caller: Caller,
    @Param('id') tenantId: string,
    @Body() body: CreatePortalLink,
    @RequestOrigin() origin: string,
  ): Promise<Committed<PortalLink>> {
    return this.links.create(caller, tenantId, body, origin);
  }

  @Serve(routes.listPortalLinks)
  list(
    @Param('id') tenantId: string,
    @Query() query: QueryOf<Routes['listPortalLinks']>,
  ): Promise<Page<LivePortalLink>> {
    return this.links.list(tenantId, query);
  }

  @Serve(routes.withdrawPortalLinks)
  withdrawAll(
    @CurrentCaller() caller: Caller,
    @Param('id') tenantId: string,
  ): Promise<Committed<void>> {
    return this.links.withdrawAll(caller, tenantId);
  }

  @Serve(routes.withdrawPortalLink)
  withdrawOne(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.links.withdrawOne(caller, id);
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
