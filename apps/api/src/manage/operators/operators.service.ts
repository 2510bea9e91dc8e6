import { Injectable } from '@nestjs/common';
import type { BodyOf, Operator, Page, QueryOf, Routes } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { madeBy, makerIdsOf } from '../../access/makers';
import { owningTenant, WITH_TENANT } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing, requireVersion } from '../../catalog/changes/edit';
import { exactFirst } from '../../platform/http/paging';
import { invalidField, notFound, ProblemError } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import { AccessTokens } from '../access-tokens/access-tokens.service';
import { Webhooks } from '../webhooks/webhooks.service';
import { type IssuedLink, Links } from './links.service';
import { requireFreeEmail } from './operator-checks';
import { showOperator } from './operator.view';

export type Invitation = Operator & IssuedLink;

@Injectable()
export class Operators {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly links: Links,
    private readonly accessTokens: AccessTokens,
    private readonly webhooks: Webhooks,
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listOperators']>): Promise<Page<Operator>> {
    const { items: rows, nextCursor } = await exactFirst(
      query,
      ['name', 'email', 'id'],
      { tenantId: tenantScope(caller, query.tenantId), ...madeBy(query.createdBy) },
      (page) => this.database.prisma.operator.findMany({ ...page, include: WITH_TENANT }),
    );
    const links = await this.links.openFor(rows.map(({ id }) => id));
    const items = rows.map((row) => ({ ...showOperator(row), openLink: links.get(row.id) }));
    return { items, nextCursor };
  }

  get(caller: Caller, id: string): Promise<Operator> {
    return this.find(this.database.prisma, caller, id);
  }

  invite(
    caller: Caller,
    input: BodyOf<Routes['inviteOperator']>,
    baseUrl: string,
  ): Promise<Committed<Invitation>> {
    return this.changes.commit(caller, async (draft) => {
      const { tx, now } = draft;
      const tenantId = await owningTenant(tx, caller, input.tenantId);
      await requireFreeEmail(tx, input.email, tenantScope(caller));
      const makerIds = await makerIdsOf(tx, caller);
      const row = await tx.operator.create({
        data: { ...input, id: newId('op'), tenantId, makerIds, createdAt: now },
        include: WITH_TENANT,
      });
      await this.links.endSetup(tx);
      const after = showOperator(row);
      draft.audit(auditEntry('operator.invited', { after }));
      const link = { purpose: 'invitation', operatorId: after.id, issuer: caller } as const;
      return { ...after, ...(await this.links.issue(tx, baseUrl, link)) };
    });
  }

  renewLink(caller: Caller, id: string, baseUrl: string): Promise<Committed<Invitation>> {
    return this.changes.commit(caller, async (draft) => {
      const operator = await this.find(draft.tx, caller, id);
      return { ...operator, ...(await this.links.renew(draft, caller, operator, baseUrl)) };
    });
  }

  update(
    caller: Caller,
    id: string,
    { withdraw = [], ...edit }: BodyOf<Routes['updateOperator']>,
  ): Promise<Committed<Operator>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      requireVersion(before, edit);
      await this.withdrawAll(draft, caller, withdraw, id);
      if (changesNothing(before, edit)) return before;
      if (edit.role === 'viewer') await this.withdrawAdmin(draft.tx, before);
      const row = await draft.tx.operator.update({
        where: { id },
        data: { ...edit, version: before.version + 1 },
        include: WITH_TENANT,
      });
      await this.links.endSetup(draft.tx);
      const after = showOperator(row);
      draft.audit(auditEntry('operator.updated', { before, after }));
      return after;
    });
  }

  delete(caller: Caller, id: string, withdraw: string[] = []): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      await this.withdrawAll(draft, caller, withdraw, id);
      await this.deleteIn(draft, caller, id);
    });
  }

  private async deleteIn(draft: ChangeDraft, caller: Caller, id: string): Promise<void> {
    const before = await this.find(draft.tx, caller, id);
    await this.withdrawAdmin(draft.tx, before);
    await draft.tx.operator.delete({ where: { id } });
    draft.audit(auditEntry('operator.removed', { before }));
  }

  /** Ends what is to go with an operator, in the change that removes or demotes them. */
  private async withdrawAll(
    draft: ChangeDraft,
    caller: Caller,
    ids: string[],
    operatorId: string,
  ): Promise<void> {
    for (const id of new Set(ids)) {
      if (id.startsWith('tok_')) await this.accessTokens.deleteIn(draft, caller, id);
      else if (id.startsWith('hook_')) {
        await this.webhooks.updateIn(draft, caller, id, { status: 'disabled' });
      } else if (id.startsWith('op_') && id !== operatorId) await this.deleteIn(draft, caller, id);
      else throw invalidField('withdraw', 'Must name access tokens, webhooks or other operators');
    }
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<Operator> {
    const row = await tx.operator.findFirst({
      where: { id, tenantId: tenantScope(caller) },
      include: WITH_TENANT,
    });
    if (!row) throw notFound('operator');
    return showOperator(row);
  }

  /** Links that an admin made for others would let them back in, so those end too. */
  private async withdrawAdmin(tx: Transaction, operator: Operator): Promise<void> {
    const { id, role, tenantId, status } = operator;
    if (role === 'admin' && tenantId === null && status === 'active') {
      const others = await tx.operator.count({
        where: { id: { not: id }, role, tenantId, lastSignInAt: { not: null } },
      });
      if (others === 0) {
        throw new ProblemError('last_admin', 'The platform needs another admin who has signed in.');
      }
    }
    await tx.link.deleteMany({ where: { issuerId: id } });
    await tx.portalSession.deleteMany({ where: { issuerId: id } });
  }
}
