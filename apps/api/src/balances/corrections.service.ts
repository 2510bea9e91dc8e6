import { Injectable } from '@nestjs/common';
import type {
  Balance,
  GrantedBalance,
  GrantRequest,
  Labels,
  OwnerKind,
  ResetRequest,
  Voided,
} from '@weir/contracts';
import { type BalanceReference, CEILING, NO_CEILING } from '@weir/engine';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../access/caller';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { Changes, Committed } from '../catalog/changes/changes.service';
import type { StoredOwner } from '../catalog/owners/owners';
import { invalidField, notFound, ProblemError } from '../platform/http/problem';
import { newId } from '../platform/ids';
import { Database } from '../platform/postgres/database';
import type { Grant } from '../platform/prisma/client';
import { Clock } from '../platform/time/clock';
import { Ledger } from '../sync/ledger.service';
import { Balances } from './balances.service';
import { countLiveGrants, openExpiringGrant } from './expiring-grant';
import { balanceIdOfGrant, findOwner, limitNamed, presentLabels } from './owner-limit';
import { totalsOf } from './totals';
import { Withdrawals } from './withdrawals.service';

/** Enough to fill any bucket from any debt. */
const EVERY_PERMIT = 2 * CEILING;
/** The engine never drops credit, and reads an owner's budgets together. */
const MAX_BUDGETS_WITH_CREDIT = 256;

function audit(draft: ChangeDraft, action: string, owner: StoredOwner, after: object): void {
  const { id, name } = owner.key ?? owner.tenant;
  draft.audit({ action, resourceId: id, resourceName: name, tenantId: owner.tenant.id, after });
}

/** Lets a budget's alerts come again. */
async function armAlerts(
  { tx, now }: ChangeDraft,
  round: { ownerId: string; limitName: string; labels?: Labels; isForAWhile?: boolean },
): Promise<void> {
  await tx.alertRound.create({ data: { ...round, startedAt: now } });
}

async function requireRoom({ tx, now }: ChangeDraft, balance: BalanceReference): Promise<void> {
  const [{ others }] = await tx.$queryRaw<[{ others: number }]>`
    SELECT count(*)::int AS others FROM budget_totals
    WHERE owner_id = ${balance.ownerId} AND granted > 0 AND labels IS NULL
      AND balance_id <> ${balance.balanceId} AND period_end > ${now.getTime()}::bigint`;
  if (others < MAX_BUDGETS_WITH_CREDIT) return;
  throw invalidField('limitName', `${others} other budgets have had grants, which is the most`);
}

/** The grant that this request repeats, if it does. Its reason may be worded anew. */
async function firstGrant(
  { tx }: ChangeDraft,
  ownerId: string,
  request: GrantRequest,
): Promise<Grant | null> {
  const { limitName, amount, expiresAt, idempotencyKey } = request;
  const first = await tx.grant.findUnique({
    where: { ownerId_idempotencyKey: { ownerId, idempotencyKey } },
  });
  if (!first) return null;
  const made = [first.limitName, Number(first.amount), first.labels ?? {}, first.expiresAt];
  const asked = [
    limitName,
    amount,
    presentLabels(request) ?? {},
    expiresAt ? new Date(expiresAt) : null,
  ];
  if (isDeepStrictEqual(made, asked)) return first;
  throw new ProblemError('idempotency_conflict', 'This idempotencyKey was used for another grant.');
}

async function makeGrant(
  draft: ChangeDraft,
  owner: StoredOwner,
  request: GrantRequest,
): Promise<Grant> {
  const { limitName, amount, idempotencyKey, reason } = request;
  const expiresAt = request.expiresAt ? new Date(request.expiresAt) : null;
  const nowMs = draft.now.getTime();
  const { term, balance, labels } = limitNamed(owner, request, nowMs);
  if (term.kind !== 'budget') throw invalidField('limitName', 'Only a budget takes grants');
  if (term.amount === NO_CEILING) throw invalidField('limitName', 'It has no ceiling to raise');

  // Which balances give it up depends on what calls have left in each.
  const isWithdrawing = amount < 0 && !term.per && countLiveGrants(owner, term, nowMs) > 0;
  let { balanceId } = balance;
  if (expiresAt) {
    balanceId = await openExpiringGrant(draft, owner, { term, balance }, request, +expiresAt);
  } else if (!isWithdrawing) {
    if (amount > 0 && !term.per) await requireRoom(draft, balance);
    const { endMs: periodEndMs, carry } = term;
    draft.adjust({
      kind: 'budget',
      ...balance,
      periodEndMs,
      used: 0,
      granted: amount,
      labels,
      carry,
    });
  }
  await armAlerts(draft, { ownerId: owner.id, limitName, labels, isForAWhile: expiresAt !== null });
  const id = newId('grant');
  audit(draft, `${owner.key ? 'key' : 'tenant'}.granted`, owner, {
    grantId: id,
    limitName,
    amount,
    labels,
    expiresAt: expiresAt?.toISOString(),
    reason: reason ?? undefined,
  });
  return draft.tx.grant.create({
    data: {
      id,
      ownerId: owner.id,
      idempotencyKey,
      limitName,
      amount,
      labels: presentLabels(request),
      reason,
      expiresAt,
      balanceId,
      budgetAmount: term.amount,
      isWithdrawing,
      awaitsExpiry: expiresAt !== null,
      createdAt: draft.now,
    },
  });
}

/** Grants, voids and resets. They are changes, so Postgres has them before the engine does. */
@Injectable()
export class Corrections {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly balances: Balances,
    private readonly withdrawals: Withdrawals,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  async grant(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    request: GrantRequest,
  ): Promise<Committed<GrantedBalance>> {
    // For the debt that it pays off. While the ledger is behind, what that shows must do.
    if (request.expiresAt) await this.catchUp(caller, kind, id);
    const { value, obeyed } = await this.commit(caller, kind, id, async (draft, owner) => {
      // The first may have been answered 202, so a repeat also waits for the fence.
      draft.confirm();
      const grant =
        (await firstGrant(draft, id, request)) ?? (await makeGrant(draft, owner, request));
      return { grant, tenantId: owner.tenant.id };
    });
    const { grant, tenantId } = value;
    const isDone =
      obeyed &&
      (!grant.isWithdrawing || (await this.withdrawals.finish(grant.id, tenantId)) !== undefined);
    const after = await this.balanceAfter(isDone, caller, kind, id, presentLabels(request));
    return new Committed({ grantId: grant.id, ...after.value }, after.obeyed);
  }

  async void(caller: Caller, kind: OwnerKind, id: string, grantId: string): Promise<Voided> {
    const isCaughtUp = await this.catchUp(caller, kind, id);
    const { value } = await this.commit(caller, kind, id, async (draft, owner) => {
      const grant = await draft.tx.grant.findFirst({ where: { id: grantId, ownerId: id } });
      if (!grant) throw notFound('grant');
      const found = { withdrawn: grant.withdrawn, tenantId: owner.tenant.id };
      if (grant.voidedAt) return found;
      if (grant.amount < 0) {
        throw invalidField('grantId', 'A negative grant cannot be voided. Grant its amount again');
      }
      if (!isCaughtUp) {
        const detail = 'What is left of the grant is not known now. Try again shortly.';
        throw new ProblemError('unavailable', detail);
      }
      await draft.tx.grant.update({
        where: { id: grantId },
        data: {
          voidedAt: draft.now,
          isWithdrawing: true,
          awaitsExpiry: grant.expiresAt && grant.expiresAt > draft.now ? false : undefined,
          balanceId: balanceIdOfGrant(owner, grant, draft.now.getTime()),
        },
      });
      draft.touch(id);
      const { limitName, amount } = grant;
      audit(draft, `${kind}.grant_voided`, owner, { grantId, limitName, amount: Number(amount) });
      return found;
    });
    const voided = value.withdrawn ?? (await this.withdrawals.finish(grantId, value.tenantId));
    if (voided !== undefined) return { voided: Number(voided) };
    const detail =
      'The void is saved, and is made once Redis answers. Send it again for its amount.';
    throw new ProblemError('unavailable', detail);
  }

  /** Forgives all that a budget had used at the call; whatever is charged meanwhile still counts. */
  async reset(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    request: ResetRequest,
  ): Promise<Committed<Balance>> {
    const isCaughtUp = await this.catchUp(caller, kind, id);
    const { obeyed } = await this.commit(caller, kind, id, async (draft, owner) => {
      const nowMs = draft.now.getTime();
      const { term, balance, trialBalances, labels } = limitNamed(owner, request, nowMs);
      if (term.kind === 'bucket') {
        draft.adjust({ kind: 'bucket', ...balance, permits: EVERY_PERMIT });
      } else if (term.kind !== 'budget' || term.period === 'lifetime') {
        throw invalidField('limitName', 'Only a bucket or a calendar budget can be reset');
      } else if (!isCaughtUp) {
        const detail = 'What the budget has used is not all known yet. Try again shortly.';
        throw new ProblemError('unavailable', detail);
      } else {
        const { endMs: periodEndMs, carry } = term;
        const totalOf = await totalsOf(draft.tx, [balance, ...trialBalances], nowMs);
        for (const each of [balance, ...trialBalances]) {
          const { used } = totalOf(each.balanceId, periodEndMs);
          const forgiven = { periodEndMs, used: -used, granted: 0, labels };
          draft.adjust({
            kind: 'budget',
            ...each,
            ...forgiven,
            ...(each === balance && { carry }),
          });
        }
        await armAlerts(draft, { ownerId: id, limitName: request.limitName, labels });
      }
      audit(draft, `${kind}.reset`, owner, { limitName: request.limitName, labels });
    });
    return this.balanceAfter(obeyed, caller, kind, id, presentLabels(request));
  }

  /** Tells whether the ledger then has all that the owner had used at the call. */
  private async catchUp(caller: Caller, kind: OwnerKind, id: string): Promise<boolean> {
    const { tenant } = await findOwner(this.database.prisma, caller, kind, id, this.clock.nowMs());
    return this.ledger.isCaughtUp(tenant.id);
  }

  private commit<Value>(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    work: (draft: ChangeDraft, owner: StoredOwner) => Promise<Value>,
  ): Promise<Committed<Value>> {
    return this.changes.commit(caller, async (draft) =>
      work(draft, await findOwner(draft.tx, caller, kind, id, draft.now.getTime())),
    );
  }

  /** The change stands even if the new balance cannot be read; the answer then has no limits. */
  private async balanceAfter(
    obeyed: boolean,
    caller: Caller,
    kind: OwnerKind,
    id: string,
    labels: Labels | undefined,
  ): Promise<Committed<Balance>> {
    const balance =
      obeyed && (await this.balances.of(caller, kind, id, labels, true).catch(() => undefined));
    return balance ? new Committed(balance, true) : new Committed({ limits: [] }, false);
  }
}
