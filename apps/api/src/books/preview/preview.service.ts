import { Injectable } from '@nestjs/common';
import { effectiveLimits, type Limit, type Preview } from '@weir/contracts';
import type { Span } from '@weir/engine';
import type pg from 'pg';
import { type Caller, tenantScope } from '../../access/caller';
import { plansOpenTo } from '../../access/ownership';
import { distinctCalendars } from '../../catalog/calendars';
import { requireWholeLimits } from '../../catalog/changes/whole-chains';
import { notFound, ProblemError } from '../../platform/http/problem';
import { Database } from '../../platform/postgres/database';
import { inSnapshot } from '../../platform/postgres/sql';
import { Clock } from '../../platform/time/clock';
import { floorTo, iso, QUARTER_MS } from '../../platform/time/units';
import { Ledger } from '../../sync/ledger.service';
import { Compaction } from '../usage/storage/compaction.service';
import { DEMAND_KEPT_MS, readHorizon } from '../usage/storage/horizon';
import { type Cast, type DemandRow, readDemand, surveyDemand } from './demand.query';
import { changesNotReplayed, isReplayed } from './gauges';
import { readBooks } from './openings.query';
import { readGrants, readKeys, readPlanLimits, readTenants } from './owners.query';
import { Players } from './players';
import { caveatsOf, mostAffected, outcomesOf, withoutFigures } from './preview.view';
import { planReads, type Reads } from './reads';
import { Replay } from './replay';

const MAX_WAITING = 8;

interface Preparation extends Reads {
  cast: Cast;
  subjectIds: string[];
  players: Players;
  /** Demand from here on may still be in usage_deltas. */
  movedThroughMs: number;
}

@Injectable()
export class PreviewService {
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly ledger: Ledger,
    private readonly compaction: Compaction,
  ) {}

  /** Previews run one at a time, so that together they take no more from decisions than one. */
  async preview(caller: Caller, planId: string, limits: Limit[]): Promise<Preview> {
    const tenantId = tenantScope(caller);
    const where = { id: planId, ...plansOpenTo(tenantId) };
    const plan = await this.database.prisma.plan.findFirst({ where });
    if (!plan) throw notFound('plan');
    requireWholeLimits(limits);
    const notReplayed = changesNotReplayed(plan.limits as Limit[], limits);
    if (notReplayed.length > 0) return withoutFigures(notReplayed, this.clock.nowMs());
    if (this.waiting >= MAX_WAITING) {
      throw new ProblemError('unavailable', 'Too many previews are waiting. Try again shortly.');
    }
    this.waiting += 1;
    const result = this.queue.then(() =>
      this.run(planId, tenantId, plan.limits as Limit[], limits),
    );
    this.queue = result.catch(() => undefined).finally(() => (this.waiting -= 1));
    return result;
  }

  private async run(
    planId: string,
    tenantId: string | undefined,
    current: Limit[],
    proposed: Limit[],
  ): Promise<Preview> {
    await this.ledger.catchUp();
    await this.ledger.compactTotals();
    await this.compaction.run();
    const nowMs = this.clock.nowMs();
    const preparation = await inSnapshot(this.database, (client) =>
      this.prepare(client, planId, tenantId, proposed, nowMs),
    );
    await this.replay(preparation);
    const players = preparation.players.onPlan();
    return {
      from: iso(preparation.fromMs),
      to: iso(nowMs),
      ...outcomesOf(players),
      keys: mostAffected(players),
      caveats: caveatsOf([...current, ...proposed], players, preparation.shortened),
    };
  }

  private async prepare(
    client: pg.ClientBase,
    planId: string,
    tenantId: string | undefined,
    proposedLimits: Limit[],
    nowMs: number,
  ): Promise<Preparation> {
    const tenants = await readTenants(client, planId, tenantId);
    const tenantPlans = await readPlanLimits(client, tenants);
    const whole = tenants.filter(
      (tenant) =>
        tenant.planId === planId ||
        effectiveLimits(tenantPlans.get(tenant.planId) ?? [], tenant.limits).some(isReplayed),
    );
    const tenantIds = tenants.map(({ id }) => id);
    const cast = { planId, tenantIds, wholeTenantIds: whole.map(({ id }) => id) };
    const day = {
      startMs: floorTo(QUARTER_MS, nowMs - DEMAND_KEPT_MS),
      endMs: floorTo(QUARTER_MS, nowMs) + QUARTER_MS,
    };
    const { subjectIds, quarters } = await surveyDemand(client, cast, day);
    const reads = planReads(quarters, day.startMs);

    const selection = { tenantId, withNobody: true };
    const calendars = await distinctCalendars(client, selection);
    const coverage = {
      ...selection,
      windows: calendars.map((calendar) => ({ calendar, ...day, startMs: reads.fromMs })),
      ...(await readHorizon(client, nowMs)),
    };
    const keys = await readKeys(client, subjectIds);
    const ownerIds = [...tenantIds, ...subjectIds];
    const players = new Players({
      planId,
      proposedLimits,
      planLimits: await readPlanLimits(client, [...tenants, ...keys]),
      tenants,
      keys,
      fromMs: reads.fromMs,
      books: await readBooks(client, coverage, tenantIds, ownerIds),
      grants: await readGrants(client, ownerIds, reads.fromMs),
    });
    return { ...reads, cast, subjectIds, players, movedThroughMs: coverage.movedThroughMs };
  }

  /** No connection is held while playing, and Postgres reads the next span meanwhile. */
  private async replay(preparation: Preparation): Promise<void> {
    const { cast, subjectIds, spans, players } = preparation;
    const replay = new Replay((row) => players.of(row.subjectId));
    const read = async (span: Span | undefined): Promise<DemandRow[]> =>
      span
        ? inSnapshot(this.database, (client) =>
            readDemand(client, cast, subjectIds, span, span.endMs > preparation.movedThroughMs),
          )
        : [];
    let rows = await read(spans[0]);
    for (let next = 1; next <= spans.length; next++) {
      [rows] = await Promise.all([read(spans[next]), replay.play(rows)]);
    }
  }
}
