import { Inject, Injectable } from '@nestjs/common';
import type { Balance, GrantRequest, OwnerKind } from '@weir/contracts';
import { CEILING, type Engine } from '@weir/engine';
import type { Caller } from '../access/caller';
import type { ChangeDraft } from '../changes/change-draft';
import { Changes, Committed } from '../changes/changes.service';
import { BUDGET_ROWS } from '../ledger/budget-totals.service';
import { UsageWriter } from '../ledger/usage-writer.service';
import { ENGINE } from '../platform/engine';
import { invalidField, ProblemError } from '../platform/problem';
import { Balances } from './balances.service';
import { type BalanceOwner, findOwner, limitNamed } from './owner-limit';

/** Enough to fill any bucket from any debt. */
const EVERY_PERMIT = 2 * CEILING;

function audit(draft: ChangeDraft, action: string, owner: BalanceOwner, after: object): void {
  const { id, name, tenantId } = owner;
  draft.audit({ action, resourceId: id, resourceName: name, tenantId, after });
}

/** Grants and resets. They are changes, so Postgres has them before the engine does. */
@Injectable()
export class Corrections {
  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly changes: Changes,
    private readonly balances: Balances,
    private readonly usageWriter: UsageWriter,
  ) {}

  grant(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    request: GrantRequest,
  ): Promise<Committed<Balance>> {
    const { limitName, amount, idempotencyKey } = request;
    return this.correct(caller, kind, id, async (draft, owner) => {
      const identity = { ownerId: id, idempotencyKey };
      const first = await draft.tx.grant.findUnique({
        where: { ownerId_idempotencyKey: identity },
      });
      if (first && (first.limitName !== limitName || Number(first.amount) !== amount)) {
        throw new ProblemError(
          'idempotency_conflict',
          'This idempotencyKey was used for another grant.',
        );
      }
      // The first may have been answered 202, so a repeat also waits for the fence.
      if (first) return draft.touch(id);

      const { limit, balance } = limitNamed(owner, limitName);
      if (limit.kind !== 'budget') throw invalidField('limitName', 'Only a budget takes grants');
      const periodEndMs = owner.calendar.periodAt(limit.period, this.engine.nowMs()).endMs;
      await draft.tx.grant.create({
        data: { ...identity, limitName, amount, createdAt: draft.now },
      });
      draft.adjust({ kind: 'budget', ...balance, periodEndMs, used: 0, granted: amount });
      audit(draft, `${kind}.granted`, owner, { limitName, amount });
    });
  }

  /** Forgives what a budget had used at the call; whatever is charged meanwhile still counts. */
  async reset(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    limitName: string,
  ): Promise<Committed<Balance>> {
    await this.usageWriter.catchUp();
    return this.correct(caller, kind, id, async (draft, owner) => {
      const { limit, balance } = limitNamed(owner, limitName);
      if (limit.kind === 'bucket') {
        draft.adjust({ kind: 'bucket', ...balance, permits: EVERY_PERMIT });
      } else if (limit.kind === 'budget' && limit.period !== 'lifetime') {
        const periodEndMs = owner.calendar.periodAt(limit.period, this.engine.nowMs()).endMs;
        const [{ used }] = await draft.tx.$queryRawUnsafe<[{ used: number }]>(
          `SELECT coalesce(sum(used), 0)::float8 AS used FROM ${BUDGET_ROWS}
           WHERE owner_id = $1 AND balance_id = $2 AND period_end = $3`,
          id,
          balance.balanceId,
          BigInt(periodEndMs),
        );
        draft.adjust({ kind: 'budget', ...balance, periodEndMs, used: -used, granted: 0 });
      } else {
        throw invalidField('limitName', 'Only a bucket or a calendar budget can be reset');
      }
      audit(draft, `${kind}.reset`, owner, { limitName });
    });
  }

  /** The change stands even if the new balance cannot be read; the answer then has no limits. */
  private async correct(
    caller: Caller,
    kind: OwnerKind,
    id: string,
    work: (draft: ChangeDraft, owner: BalanceOwner) => Promise<void>,
  ): Promise<Committed<Balance>> {
    const { obeyed } = await this.changes.commit(caller, async (draft) =>
      work(draft, await findOwner(draft.tx, caller, kind, id)),
    );
    const balance = obeyed && (await this.balances.of(caller, kind, id).catch(() => undefined));
    return balance ? new Committed(balance, true) : new Committed({ limits: [] }, false);
  }
}
