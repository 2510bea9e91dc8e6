import { Injectable } from '@nestjs/common';
import type {
  LimitBalance,
  OwnerKind,
  Page,
  PortalKeyBalance,
  PortalLimit,
  PortalPageQuery,
  QueryOf,
  ResponseOf,
  Routes,
} from '@weir/contracts';
import { type Caller, tenantScope } from '../access/caller';
import { Balances } from '../balances/balances.service';
import { GrantList } from '../balances/grant-list.service';
import { RefusalLogService } from '../books/refusals/refusal-log.service';
import { statementsCsv } from '../books/statements/statements.csv';
import { Statements } from '../books/statements/statements.service';
import { showPlans, WITH_PLANS } from '../catalog/changes/next-plan';
import { Keys } from '../manage/keys/keys.service';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import {
  showExpiring,
  showLimit,
  showOwnStatement,
  showPlanNames,
  showRefusal,
  withPlansByName,
} from './portal.view';

/** More than a budget can have. */
const MAX_LIVE_GRANTS = 100;

/** What a tenant's viewer can read, less what is not for customers. */
@Injectable()
export class PortalReports {
  private readonly hiddenLabels: string[];

  constructor(
    private readonly balances: Balances,
    private readonly grants: GrantList,
    private readonly keys: Keys,
    private readonly database: Database,
    private readonly refusalLog: RefusalLogService,
    private readonly statementsService: Statements,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.hiddenLabels = settings.env.WEIR_UNREPORTED_LABELS;
  }

  async balance(caller: Caller, id: string): Promise<ResponseOf<Routes['getPortalBalance']>> {
    const { limits, dormant = [] } = await this.balances.of(caller, 'tenant', id);
    const shared = dormant
      .filter(({ labels }) => !labels)
      .map(({ name, meter, remaining }) => ({ name, meter, remaining }));
    const tenant = await this.database.prisma.tenant.findUniqueOrThrow({
      where: { id },
      include: WITH_PLANS,
    });
    return {
      ...showPlanNames(showPlans(tenant, this.clock.now())),
      limits: await this.showLimits(caller, 'tenant', id, limits),
      dormant: shared.length > 0 ? shared : undefined,
    };
  }

  private async showLimits(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    limits: LimitBalance[],
  ): Promise<PortalLimit[]> {
    const nowMs = this.clock.nowMs();
    const shown = limits
      .filter(({ mode }) => mode === 'enforce')
      .map((limit) => showLimit(limit, nowMs, this.hiddenLabels));
    for (const limit of shown) {
      if (limit.owner !== kind || limit.period !== 'lifetime' || limit.per) continue;
      const query = { limitName: limit.name, live: true, pageSize: MAX_LIVE_GRANTS };
      limit.expiring = showExpiring((await this.grants.of(caller, kind, id, query)).items);
    }
    return shown;
  }

  /** Of the tenant's limits, a key has only those whose balance its labels choose. */
  async keyBalances(caller: Caller, query: PortalPageQuery): Promise<Page<PortalKeyBalance>> {
    const page = await this.keys.list(caller, { ...query, status: 'active', expired: false });
    const isOwn = ({ owner, per, varies }: PortalLimit): boolean =>
      owner === 'key' || (per !== undefined && !varies);
    const items: PortalKeyBalance[] = [];
    // One by one, so that a page takes a single connection.
    for (const key of page.items) {
      const { id, name } = key;
      const limits = await this.balances.limitsOf(caller, 'key', id);
      const shown = await this.showLimits(caller, 'key', id, limits);
      items.push({ id, name, ...showPlanNames(key), limits: shown.filter(isOwn) });
    }
    return { items, nextCursor: page.nextCursor };
  }

  async statements(caller: Caller, query: PortalPageQuery): Promise<Page<object>> {
    const tenantId = tenantScope(caller, query.tenantId);
    const { items, nextCursor } = await this.statementsService.page({ ...query, tenantId });
    return { items: items.map(showOwnStatement), nextCursor };
  }

  async statementsCsv(tenantId: string): Promise<Iterable<string>> {
    const records = await this.statementsService.all({ tenantId });
    return statementsCsv(records.map(withPlansByName), true, ['tenantId', 'externalId']);
  }

  async refusals(
    caller: Caller,
    query: QueryOf<Routes['listPortalRefusals']>,
  ): Promise<ResponseOf<Routes['listPortalRefusals']>> {
    const { items, nextCursor, droppedThrough } = await this.refusalLog.page(caller, {
      ...query,
      shadow: false,
    });
    return {
      items: items.map((call) => showRefusal(call, this.hiddenLabels)),
      nextCursor,
      droppedThrough,
    };
  }
}
