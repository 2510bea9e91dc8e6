import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DAY_MS, type Labels, type Period } from '@weir/contracts';
import {
  afterRestart,
  type BudgetTerm,
  NO_AMOUNTS,
  type Operation,
  type Owner,
  recordIdOf,
  resolve,
  restartMsOf,
} from '@weir/engine';
import { referencesTo } from '../catalog/owners/owners';
import type { Subject } from '../catalog/owners/subject';
import { labelsInForce } from '../decisions/metering/call';
import { Metering } from '../decisions/metering/metering.service';
import { Restarts } from '../manage/tenants/restarts.job';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import type { Grant } from '../platform/prisma/client';
import { Ledger } from '../sync/ledger.service';

const WITHDRAWALS_PER_RUN = 100;

/** The term of a grant's balance where no limit in force has it. */
function dormantTermOf(grant: Grant, { limits }: Owner, nowMs: number): BudgetTerm {
  const balanceId = grant.balanceId!;
  const [name, meter, period, digest] = afterRestart(balanceId, 0).split(':') as [
    string,
    string,
    Period,
    string?,
  ];
  const term: BudgetTerm = {
    ...{ kind: 'budget', name, meter, period, mode: 'enforce', whenUnnamed: 'require' },
    ...limits.periodAt(period, nowMs),
    balanceId,
    amount: Number(grant.budgetAmount),
  };
  if (!grant.expiresAt) return digest ? { ...term, per: [] } : term;
  return { ...term, amount: Number(grant.amount), endMs: +grant.expiresAt, isGrant: true };
}

function hasEnded({ expiresAt, voidedAt, createdAt }: Grant, term: BudgetTerm): boolean {
  if (expiresAt) return expiresAt <= voidedAt!;
  // One that a restart carried over belongs to the period that began with it.
  return Math.max(+createdAt, restartMsOf(term.balanceId)) < term.startMs;
}

function withdrawalOf(grant: Grant, subject: Subject, nowMs: number): Operation {
  const labels = labelsInForce(subject.key?.labels, (grant.labels as Labels | null) ?? undefined);
  const operation = resolve(subject, { verb: 'read', everyLimit: true }, NO_AMOUNTS, labels, nowMs);
  // Its terms come first, whether it is a key or a tenant.
  const owner = operation.key ?? operation.tenant;
  const { limits, endMs } = owner.terms;
  let slot = operation.balanceIds.slice(0, limits.length).indexOf(grant.balanceId!);
  if (slot < 0) {
    const term = dormantTermOf(grant, subject.keyOwner ?? subject.tenantOwner, nowMs);
    const until = term.isGrant ? endMs : Math.min(endMs, term.endMs);
    owner.terms = { ...owner.terms, limits: [...limits, term], endMs: until };
    operation.balanceIds.splice((slot = limits.length), 0, term.balanceId);
  }

  const { id: grantId, voidedAt } = grant;
  const isOver = hasEnded(grant, owner.terms.limits[slot] as BudgetTerm);
  const amount = isOver ? 0 : Math.abs(Number(grant.amount));
  const id = recordIdOf(`withdraw:${grantId}:${voidedAt?.getTime()}`);
  const idempotency = { id, fingerprint: '', keepMs: DAY_MS };
  const isVoid = voidedAt !== null;
  return { ...operation, action: { verb: 'withdraw', grantId, slot, amount, isVoid, idempotency } };
}

/**
 * Takes credit back in the engine, which alone knows what calls have left of it. The grant's row
 * asks for that first, and the fold gives it the answer, so it happens once whoever dies meanwhile.
 */
@Injectable()
export class Withdrawals implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly metering: Metering,
    private readonly restarts: Restarts,
    private readonly ledger: Ledger,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Finishing refunds', 2000, () => this.finishAll());
  }

  /** Answers what was taken back, or undefined if the stores do not allow it now. */
  async finish(grantId: string, tenantId?: string): Promise<number | undefined> {
    // A restart of the month moves the grant to another balance.
    await this.restarts.finish(tenantId);
    // The engine then has every earlier grant, and the row has any earlier attempt's answer.
    if (!(await this.ledger.isCaughtUp(tenantId))) return undefined;
    const grant = await this.database.prisma.grant.findUniqueOrThrow({ where: { id: grantId } });
    if (!grant.isWithdrawing) return Number(grant.withdrawn);

    const [answer] = await this.metering.run({ tenantId: null }, [
      {
        reference: referencesTo([grant.ownerId])[0]!,
        operationFor: (subject, nowMs) => withdrawalOf(grant, subject, nowMs),
      },
    ]);
    if (typeof answer !== 'object') return undefined;
    await this.ledger.isCaughtUp(tenantId);
    return answer.outcome.readings.reduce((sum, { charged }) => sum + charged, 0);
  }

  async finishAll(): Promise<void> {
    const waiting = await this.database.prisma.grant.findMany({
      where: { isWithdrawing: true },
      orderBy: { position: 'asc' },
      select: { id: true },
      take: WITHDRAWALS_PER_RUN,
    });
    for (const { id } of waiting) if ((await this.finish(id)) === undefined) return;
  }
}
