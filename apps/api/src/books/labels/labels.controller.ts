import { Controller, Query } from '@nestjs/common';
import { type QueryOf, type ResponseOf, routes } from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Ledger } from '../../sync/ledger.service';
import { scopeOf } from '../usage/report-scope';

const MAX_NAMES = 1000;

@Controller()
export class LabelsController {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {}

  @Serve(routes.listLabelNames)
  async names(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<typeof routes.listLabelNames>,
  ): Promise<ResponseOf<typeof routes.listLabelNames>> {
    const { tenantId } = await scopeOf(this.database, caller, query);
    await this.ledger.catchUp();
    const rows = await this.database.prisma.labelName.groupBy({
      by: 'name',
      where: { tenantId },
      orderBy: { name: 'asc' },
      take: MAX_NAMES,
    });
    const unreported = this.settings.env.WEIR_UNREPORTED_LABELS;
    return { items: rows.map(({ name }) => ({ name, reported: !unreported.includes(name) })) };
  }
}
