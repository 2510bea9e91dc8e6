import { Injectable } from '@nestjs/common';
import type { BodyOf, Operator, Page, QueryOf, Routes } from '@weir/contracts';
import { type Caller, tenantScope } from '../../access/caller';
import { madeBy, makerIdsOf } from '../../access/makers';
import { owningTenant, WITH_TENANT } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import { Changes, type Committed } from '../../catalog/changes/changes.service';
import { changesNothing } from '../../catalog/changes/edit';
import { containing, newestFirst, toPage } from '../../platform/http/paging';
import { notFound, ProblemError } from '../../platform/http/problem';
import { newId } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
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
  ) {}

  async list(caller: Caller, query: QueryOf<Routes['listOperators']>): Promise<Page<Operator>> {
    const rows = await this.database.prisma.operator.findMany({
      ...newestFirst(query, {
        tenantId: tenantScope(caller, query.tenantId),
        ...madeBy(query.createdBy),
        OR: containing(query.q, 'name', 'email', 'id'),
      }),
      include: WITH_TENANT,
    });
    const links = await this.links.openFor(rows.map(({ id }) => id));
    return toPage(rows, query, (row) => ({ ...showOperator(row), openLink: links.get(row.id) }));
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
      return this.withNewLink(tx, caller, after, baseUrl);
    });
  }

  renewLink(caller: Caller, id: string, baseUrl: string): Promise<Committed<Invitation>> {
    return this.changes.commit(caller, async (draft) => {
      const after = await this.find(draft.tx, caller, id);
      draft.audit(auditEntry('operator.link_issued', { before: after, after }));
      return this.withNewLink(draft.tx, caller, after, baseUrl);
    });
  }

  update(
    caller: Caller,
    id: string,
    edit: BodyOf<Routes['updateOperator']>,
  ): Promise<Committed<Operator>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      if (changesNothing(before, edit)) return before;
      if (edit.role === 'viewer') await this.withdrawAdmin(draft.tx, before);
      const row = await draft.tx.operator.update({
        where: { id },
        data: edit,
        include: WITH_TENANT,
      });
      await this.links.endSetup(draft.tx);
      const after = showOperator(row);
      draft.audit(auditEntry('operator.updated', { before, after }));
      return after;
    });
  }

  delete(caller: Caller, id: string): Promise<Committed<void>> {
    return this.changes.commit(caller, async (draft) => {
      const before = await this.find(draft.tx, caller, id);
      await this.withdrawAdmin(draft.tx, before);
      await draft.tx.operator.delete({ where: { id } });
      draft.audit(auditEntry('operator.removed', { before }));
    });
  }

  private async find(tx: Transaction, caller: Caller, id: string): Promise<Operator> {
    const row = await tx.operator.findFirst({
      where: { id, tenantId: tenantScope(caller) },
      include: WITH_TENANT,
    });
    if (!row) throw notFound('operator');
    return showOperator(row);
  }

  private async withNewLink(
    tx: Transaction,
    issuer: Caller,
    operator: Operator,
    baseUrl: string,
  ): Promise<Invitation> {
    await tx.link.deleteMany({ where: { operatorId: operator.id } });
    const link = await this.links.issue(tx, baseUrl, {
      purpose: operator.status === 'invited' ? 'invitation' : 'password_reset',
      operatorId: operator.id,
      issuerId: issuer.id,
    });
    return { ...operator, ...link };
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
