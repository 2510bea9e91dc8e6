import { effectiveLimits, type Limit, type Preview } from '@weir/contracts';
import type { Span } from '@weir/engine';
import type pg from 'pg';
import { distinctCalendars } from '../../catalog/calendars';
import { inSnapshot, type ReportSource } from '../../platform/postgres/sql';
import { floorTo, iso, QUARTER_MS } from '../../platform/time/units';
import { DEMAND_KEPT_MS, readHorizon } from '../usage/storage/horizon';
import { type Cast, type DemandRow, readDemand, surveyDemand } from './demand.query';
import { isReplayed } from './gauges';
import { readBooks } from './openings.query';
import { readGrants, readKeys, readPasts, readPlanLimits, readTenants } from './owners.query';
import { Players } from './players';
import { caveatsOf, mostAffected, outcomesOf } from './preview.view';
import { planReads, type Reads } from './reads';
import { Replay } from './replay';

export interface Proposal {
  planId: string;
  /** The one tenant whose demand counts, if not everyone's. */
  tenantId: string | undefined;
  current: Limit[];
  proposed: Limit[];
  nowMs: number;
}

export interface Estimator {
  estimate(proposal: Proposal): Promise<Preview>;
}

interface Preparation extends Reads {
  cast: Cast;
  subjectIds: string[];
  players: Players;
  /** Demand from here on may still be in usage_deltas. */
  movedThroughMs: number;
}

async function prepare(
  client: pg.ClientBase,
  { planId, tenantId, proposed: proposedLimits, nowMs }: Proposal,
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
  const owners = [...tenants, ...keys];
  const planLimits = await readPlanLimits(client, owners);
  const rolling = owners.filter((owner) =>
    [owner.limits, planLimits.get(owner.planId) ?? [], proposedLimits]
      .flat()
      .some((limit) => limit.kind === 'budget' && limit.rollover),
  );
  const players = new Players({
    planId,
    proposedLimits,
    planLimits,
    tenants,
    keys,
    fromMs: reads.fromMs,
    books: await readBooks(client, coverage, tenantIds, ownerIds),
    grants: await readGrants(client, ownerIds, reads.fromMs),
    pasts: await readPasts(
      client,
      rolling.map(({ id }) => id),
      nowMs,
    ),
  });
  return { ...reads, cast, subjectIds, players, movedThroughMs: coverage.movedThroughMs };
}

/** No connection is held while playing, and Postgres reads the next span meanwhile. */
async function replay(source: ReportSource, preparation: Preparation): Promise<void> {
  const { cast, subjectIds, spans, players } = preparation;
  const playback = new Replay((row) => players.of(row.subjectId));
  const read = async (span: Span | undefined): Promise<DemandRow[]> =>
    span
      ? inSnapshot(source, (client) =>
          readDemand(client, cast, subjectIds, span, span.endMs > preparation.movedThroughMs),
        )
      : [];
  let rows = await read(spans[0]);
  for (let next = 1; next <= spans.length; next++) {
    [rows] = await Promise.all([read(spans[next]), playback.play(rows)]);
  }
}

/** Replays the last day's demand under a plan's current and proposed limits. */
export async function estimate(source: ReportSource, proposal: Proposal): Promise<Preview> {
  const { current, proposed, nowMs } = proposal;
  const preparation = await inSnapshot(source, (client) => prepare(client, proposal));
  await replay(source, preparation);
  const players = preparation.players.onPlan();
  return {
    from: iso(preparation.fromMs),
    to: iso(nowMs),
    ...outcomesOf(players),
    keys: mostAffected(players),
    caveats: caveatsOf([...current, ...proposed], players, preparation.shortened),
  };
}
