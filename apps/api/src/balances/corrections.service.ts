import { Injectable } from '@nestjs/common';
import type { Balance, GrantRequest, Labels, OwnerKind, ResetRequest } from '@weir/contracts';
import { CEILING } from '@weir/engine';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../access/caller';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { Changes, Committed } from '../catalog/changes/changes.service';
import type { StoredOwner } from '../catalog/owners/owners';
import { invalidField, ProblemError } from '../platform/http/problem';
import { Database } from '../platform/postgres/database';
import { Clock } from '../platform/time/clock';
import { Ledger } from '../sync/ledger.service';
import { Balances } from './balances.service';
import { openExpiringGrant } from './expiring-grant';
import { findOwner, limitNamed, presentLabels } from './owner-limit';
import { totalsOf } from './totals';

/** Enough to fill any bucket from any debt. */
const EVERY_PERMIT = 2 * CEILING;

function audit(draft: ChangeDraft, action: string, owner: StoredOwner, after: object): void {
  const { id, name } = owner.key ?? owner.tenant;
  draft.audit({ action, resourceId: id, resourceName: name, tenantId: owner.tenant.id, after });
}

/** Grants and resets. They are changes, so Postgres has them before the engine does. */
@Injectable()
export class Corrections {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly balances: Balances,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  async grant(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    request: GrantRequest,
  ): Promise<Committed<Balance>> {
    const { limitName, amount, idempotencyKey } = request;
    const given = presentLabels(request);
    const expiresAt = request.expiresAt ? new Date(request.expiresAt) : null;
    // For the debt that it pays off. While the ledger is behind, what that shows must do.
    if (expiresAt) await this.catchUp(caller, kind, id);
    return this.correct(caller, kind, id, given, async (draft, owner) => {
      const identity = { ownerId: id, idempotencyKey };
      const first = await draft.tx.grant.findUnique({
        where: { ownerId_idempotencyKey: identity },
      });
      if (first) {
        const made = [first.limitName, Number(first.amount), first.labels ?? {}, first.expiresAt];
        if (!isDeepStrictEqual(made, [limitName, amount, given ?? {}, expiresAt])) {
          const detail = 'This idempotencyKey was used for another grant.';
          throw new ProblemError('idempotency_conflict', detail);
        }
        // The first may have been answered 202, so a repeat also waits for the fence.
        return draft.touch(id);
      }

      const { term, balance, labels } = limitNamed(owner, request, draft.now.getTime());
      if (term.kind !== 'budget') throw invalidField('limitName', 'Only a budget takes grants');
      let balanceId: string | undefined;
      if (expiresAt) {
        balanceId = await openExpiringGrant(draft, owner, { term, balance }, request, +expiresAt);
      } else {
        const periodEndMs = term.endMs;
        draft.adjust({ kind: 'budget', ...balance, periodEndMs, used: 0, granted: amount, labels });
      }
      await draft.tx.grant.create({
        data: {
          ...identity,
          limitName,
          amount,
          labels: given,
          expiresAt,
          balanceId,
          createdAt: draft.now,
        },
      });
      audit(draft, `${kind}.granted`, owner, {
        limitName,
        amount,
        labels,
        expiresAt: expiresAt?.toISOString(),
      });
    });
  }

  /** Forgives all that a budget had used at the call; whatever is charged meanwhile still counts. */
  async reset(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    request: ResetRequest,
  ): Promise<Committed<Balance>> {
    const isCaughtUp = await this.catchUp(caller, kind, id);
    return this.correct(caller, kind, id, presentLabels(request), async (draft, owner) => {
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
        const periodEndMs = term.endMs;
        const totalOf = await totalsOf(draft.tx, [balance, ...trialBalances], nowMs);
        for (const each of [balance, ...trialBalances]) {
          const { used } = totalOf(each.balanceId, periodEndMs);
          draft.adjust({ kind: 'budget', ...each, periodEndMs, used: -used, granted: 0, labels });
        }
      }
      audit(draft, `${kind}.reset`, owner, { limitName: request.limitName, labels });
    });
  }

  /** Tells whether the ledger then has all that the owner had used at the call. */
  private async catchUp(caller: Caller, kind: OwnerKind, id: string): Promise<boolean> {
    const { tenant } = await findOwner(this.database.prisma, caller, kind, id, this.clock.nowMs());
    return this.ledger.isCaughtUp(tenant.id);
  }

  /** The change stands even if the new balance cannot be read; the answer then has no limits. */
  private async correct(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    labels: Labels | undefined,
    work: (draft: ChangeDraft, owner: StoredOwner) => Promise<void>,
  ): Promise<Committed<Balance>> {
    const { obeyed } = await this.changes.commit(caller, async (draft) =>
      work(draft, await findOwner(draft.tx, caller, kind, id, draft.now.getTime())),
    );
    const balance =
      obeyed && (await this.balances.of(caller, kind, id, labels, true).catch(() => undefined));
    return balance ? new Committed(balance, true) : new Committed({ limits: [] }, false);
  }
}
