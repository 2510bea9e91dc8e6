import { Controller, Get, Post } from '@nestjs/common';
import type { Decision } from '@weir/sdk';
import { Quota, QuotaDecision, SkipQuota } from '@weir/sdk/nestjs';

@Controller()
export class SearchController {
  @Get('search')
  search(@QuotaDecision() { keyId, tenantId, metadata }: Decision): object {
    return { results: [], keyId, tenantId, metadata };
  }

  @Post('exports')
  @Quota({ cost: 5, scope: 'export' })
  startExport(): object {
    return { started: true };
  }

  @Get('health')
  @SkipQuota()
  health(): string {
    return 'ok';
  }
}
