import type { Decision, LimitBalance, LimitStatus } from '@weir/contracts';
import { NO_CEILING } from './amounts';
import { choosingLabels } from './balance-id';
import { type Bucket, msUntilPermits } from './bucket';
import { NEVER_MS } from './calendar';
import { chainAt, type Operation, type Outcome, type Reading } from './operation';
import { remainderOf, rolledOverOf, type Tally } from './tally';
import { type BudgetTerm, chainEnd, type Term } from './terms';
import { asIfEnforced } from './trial';

/** One limit's figures: of a budget with expiring grants, their sums. */
interface Figures {
  quota: number;
  remaining: number;
  debt: number;
  used: number;
  held: number;
  granted: number;
  rolledOver: number;
}

/** Told each limit of an outcome, with the reading that gives its name and period. */
type Show = (status: LimitStatus, reading: Reading, figures: Figures | undefined) => void;

function bucketStatus({ owner, term, balance, exceeded }: Reading, atMs: number): LimitStatus {
  const bucket = balance as Bucket;
  const { capacity: quota, level } = bucket;
  const remaining = Math.max(0, level);
  const resetMs = msUntilPermits(bucket, quota, atMs);
  const windowMs = Math.ceil((quota * bucket.intervalMs) / bucket.refill);
  const { name, kind } = term;
  const status: LimitStatus = { name, owner, kind, quota, remaining, resetMs, exceeded, windowMs };
  if (resetMs > 0) status.nextMs = msUntilPermits(bucket, remaining + 1, atMs);
  if (level < 0) status.debt = -level;
  return status;
}

function tallyStatus(
  { owner, term, balance }: Reading,
  { quota, remaining, debt }: Figures,
  exceeded: boolean,
  atMs: number,
): LimitStatus {
  const resetMs = term.endMs === NEVER_MS ? null : (balance as Tally).endMs - atMs;
  const { name, kind } = term;
  const status: LimitStatus = { name, owner, kind, quota, remaining, resetMs, exceeded };
  if (resetMs !== null) status.windowMs = term.endMs - term.startMs;
  if (debt > 0) status.debt = debt;
  if (term.kind === 'budget' && term.amount === NO_CEILING) status.quota = status.remaining = null;
  return status;
}

const noFigures = (): Figures => ({
  quota: 0,
  remaining: 0,
  debt: 0,
  used: 0,
  held: 0,
  granted: 0,
  rolledOver: 0,
});

/** The chain's holds are shown filling its budgets in order, and only its first is exceeded. */
function showChain(chain: Reading[], atMs: number, show: Show): void {
  let unplaced = 0;
  for (const { balance } of chain) unplaced += (balance as Tally).held;
  let { exceeded } = chain[0]!;
  let figures = noFigures();

  chain.forEach((reading, index) => {
    const { term } = reading;
    const tally = reading.balance as Tally;
    const budget = term as BudgetTerm;
    const rolledOver = rolledOverOf(budget, tally);
    const amount = term.kind === 'concurrency' ? term.max : budget.amount + rolledOver;
    const next = chain[index + 1];
    const held = next ? Math.min(unplaced, remainderOf(budget, tally)) : unplaced;
    const left = amount + tally.granted - tally.used - held;
    unplaced -= held;
    figures.quota += amount + tally.granted;
    figures.remaining += Math.max(0, left);
    figures.debt += Math.max(0, -left);
    figures.used += tally.used;
    figures.held += held;
    figures.rolledOver += rolledOver;
    figures.granted += tally.granted + (term.isGrant ? amount : 0);
    if (next?.term.name === term.name) return;

    show(tallyStatus(reading, figures, exceeded, atMs), reading, figures);
    exceeded = false;
    figures = noFigures();
  });
}

function withoutLapsed(chain: Reading[]): Reading[] {
  return chain.length > 1 ? chain.filter(({ term }) => !term.isLapsed) : chain;
}

function isUnasked({ whenUnnamed, meter }: Term, { action, cost }: Operation): boolean {
  return whenUnnamed === 'skip' && action.verb !== 'read' && !cost.has(meter);
}

function showLimits(operation: Operation, outcome: Outcome, show: Show): void {
  const { atMs } = outcome;
  const readings = asIfEnforced(outcome.readings);
  let first: Reading;
  const describe: Show = (status, reading, figures) => {
    const { term } = reading;
    if (term.meter !== 'permits') status.meter = term.meter;
    if (term.mode === 'shadow') status.mode = term.mode;
    if (reading.skipped || isUnasked(first.term, operation)) status.skipped = true;
    if (term.per) {
      status.per = term.per;
      status.labels = choosingLabels(term.per, operation.labels);
    }
    if (term.trialOf) status.trialOf = term.trialOf;
    else if (term.kind === 'budget' && term.overflowTo) status.overflowTo = term.overflowTo;
    show(status, reading, figures);
  };
  for (let index = 0; index < readings.length; index = chainEnd(first.term, index)) {
    first = readings[index]!;
    if (first.term.isSilent) continue;
    if (first.term.kind === 'bucket') describe(bucketStatus(first, atMs), first, undefined);
    else showChain(withoutLapsed(chainAt(readings, index)), atMs, describe);
  }
}

/** The limits as a decision has them. */
export function limitStatusesOf(operation: Operation, outcome: Outcome): LimitStatus[] {
  const statuses: LimitStatus[] = [];
  showLimits(operation, outcome, (status) => statuses.push(status));
  return statuses;
}

/** The limits with all their figures. */
export function limitBalancesOf(operation: Operation, outcome: Outcome): LimitBalance[] {
  const balances: LimitBalance[] = [];
  showLimits(operation, outcome, (status, { term }, figures) => {
    const balance: LimitBalance = { debt: 0, ...status, meter: term.meter, mode: term.mode };
    if (figures) balance.held = figures.held;
    if (term.kind === 'budget') {
      Object.assign(balance, {
        period: term.period,
        used: figures!.used,
        granted: figures!.granted,
      });
      if (term.rollover) balance.rolledOver = figures!.rolledOver;
    }
    balances.push(balance);
  });
  return balances;
}

/** Of a budget that refused: the figures, if its chain has a quota and the cost is above all of it. */
export function aboveQuotaOf(
  { cost }: Operation,
  { owner, term }: Reading,
  statuses: LimitStatus[],
): Decision['aboveQuota'] {
  const named = (name: string | undefined): LimitStatus | undefined =>
    statuses.find((status) => status.owner === owner && status.name === name);
  let [quota, remaining] = [0, 0];
  for (let link = named(term.name); link; link = named(link.overflowTo)) {
    quota += Math.max(0, link.quota ?? Infinity);
    remaining += link.remaining ?? Infinity;
  }
  const asked = cost.get(term.meter) ?? 0;
  return quota > 0 && asked > quota ? { meter: term.meter, asked, quota, remaining } : undefined;
}
