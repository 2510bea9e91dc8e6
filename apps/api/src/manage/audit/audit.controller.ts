import { Controller, Query } from '@nestjs/common';
import { type AuditEvent, type Page, type QueryOf, type Routes, routes } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { Audit } from './audit.service';

@Controller()
export class AuditController {
  constructor(private readonly audit: Audit) {}

  @Serve(routes.listAuditEvents)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listAuditEvents']>,
  ): Promise<Page<AuditEvent>> {
    return this.audit.list(caller, query);
  }
}
