import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type IssuedPortalKey,
  type Page,
  type PortalKey,
  type PortalPageQuery,
  type Routes,
  routes,
} from '@weir/contracts';
import type { Visitor } from '../access/portal-visitor';
import { CurrentVisitor, Serve } from '../access/route.decorator';
import type { Committed } from '../catalog/changes/changes.service';
import { PortalKeys } from './portal-keys.service';

@Controller()
export class PortalKeysController {
  constructor(private readonly keys: PortalKeys) {}

  @Serve(routes.listPortalKeys)
  list(
    @CurrentVisitor() visitor: Visitor,
    @Query() query: PortalPageQuery,
  ): Promise<Page<PortalKey>> {
    return this.keys.list(visitor, query);
  }

  @Serve(routes.createPortalKey)
  create(
    @CurrentVisitor() visitor: Visitor,
    @Body() { name }: BodyOf<Routes['createPortalKey']>,
  ): Promise<Committed<IssuedPortalKey>> {
    return this.keys.create(visitor, name);
  }

  @Serve(routes.rotatePortalKey)
  rotate(
    @CurrentVisitor() visitor: Visitor,
    @Param('id') id: string,
    @Body() { graceMs }: BodyOf<Routes['rotatePortalKey']>,
  ): Promise<Committed<IssuedPortalKey>> {
    return this.keys.rotate(visitor, id, graceMs);
  }

  @Serve(routes.revokePortalKey)
  revoke(
    @CurrentVisitor() visitor: Visitor,
    @Param('id') id: string,
  ): Promise<Committed<PortalKey>> {
    return this.keys.revoke(visitor, id);
  }
}
