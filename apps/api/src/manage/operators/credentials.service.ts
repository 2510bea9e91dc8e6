import { Injectable } from '@nestjs/common';
import type { BodyOf, Routes } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Caller } from '../../access/caller';
import { WITH_TENANT } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import { Changes } from '../../catalog/changes/changes.service';
import { invalidField, invalidFields, ProblemError } from '../../platform/http/problem';
import { newId, sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import { Links } from './links.service';
import { operatorsWithEmail, requireFreeEmail } from './operator-checks';
import { actorOf, type OperatorRow, showOperator } from './operator.view';
import { hashPassword } from './password';
import type { Proof } from './sessions.service';
import { type Account, accountSubject, Throttle } from './throttle.service';

type Redemption = BodyOf<Routes['redeemLink']>;

function given<Field extends keyof Redemption>(
  input: Redemption,
  ...fields: Field[]
): Record<Field, string> {
  const missing = fields.filter((field) => input[field] === undefined);
  if (missing.length > 0)
    throw invalidFields(missing.map((path) => ({ path, message: 'Required' })));
  return input as Required<Redemption>;
}

/** Passwords and links: each method proves who an operator is. */
@Injectable()
export class Credentials {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly links: Links,
    private readonly throttle: Throttle,
  ) {}

  async signIn({ email, password }: BodyOf<Routes['signIn']>, reply: FastifyReply): Promise<Proof> {
    const operators = await operatorsWithEmail(this.database.prisma, email);
    // An address that nobody has is timed and throttled like one that somebody has.
    const accounts: Account[] =
      operators.length > 0 ? operators : [{ id: email, passwordHash: null }];
    const operator = await this.throttle.attempt(accounts, password, reply);
    if (!operator) {
      throw new ProblemError('invalid_credentials', 'The email address or the password is wrong.');
    }
    return operator;
  }

  async changePassword(
    caller: Caller,
    { currentPassword, newPassword }: BodyOf<Routes['changePassword']>,
    reply: FastifyReply,
  ): Promise<Proof> {
    const operator = await this.database.prisma.operator.findUniqueOrThrow({
      where: { id: caller.id },
      include: WITH_TENANT,
    });
    // Someone who came by single sign-on may have none yet.
    if (operator.passwordHash !== null) {
      if (currentPassword === undefined) throw invalidField('currentPassword', 'Required');
      const right = await this.throttle.attempt([operator], currentPassword, reply);
      if (!right) throw invalidField('currentPassword', 'This is not your current password');
    }
    const passwordHash = await hashPassword(newPassword);
    await this.changes.commit(caller, (draft) =>
      this.setPassword(draft, operator, { passwordHash }),
    );
    return { id: operator.id, passwordHash };
  }

  async redeem(input: Redemption): Promise<Proof> {
    const { purpose, operator } = await this.links.open(input.token);
    if (!operator) return this.setUp(input);
    const passwordHash =
      purpose === 'sign_in' ? undefined : await hashPassword(given(input, 'password').password);

    await this.changes.commit(actorOf(operator), async (draft) => {
      // Again, now that changes run one at a time: of two uses at once, only one passes.
      await this.links.open(input.token, draft.tx);
      await draft.tx.link.delete({ where: { sha256: sha256(input.token) } });
      if (passwordHash) await this.setPassword(draft, operator, { passwordHash, name: input.name });
    });
    return { id: operator.id, passwordHash };
  }

  private async setUp(input: Redemption): Promise<Proof> {
    const { email, name, password } = given(input, 'email', 'name', 'password');
    const data = { id: newId('op'), email, name, passwordHash: await hashPassword(password) };
    await this.changes.commit(actorOf(data), async (draft) => {
      await this.links.open(input.token, draft.tx);
      await requireFreeEmail(draft.tx, email);
      const row = await draft.tx.operator.create({
        data: { ...data, role: 'admin', createdAt: draft.now },
        include: WITH_TENANT,
      });
      await this.links.endSetup(draft.tx);
      draft.audit(auditEntry('operator.created', { after: showOperator(row) }));
    });
    return data;
  }

  /** Whoever knew the old password, or holds an older link, is out. */
  private async setPassword(
    draft: ChangeDraft,
    operator: OperatorRow,
    fields: { passwordHash: string; name?: string },
  ): Promise<void> {
    const row = await draft.tx.operator.update({
      where: { id: operator.id },
      data: { ...fields, ...(fields.name && { version: { increment: 1 } }) },
      include: WITH_TENANT,
    });
    await draft.tx.session.deleteMany({ where: { operatorId: operator.id } });
    await draft.tx.link.deleteMany({ where: { operatorId: operator.id } });
    await draft.tx.signInAttempts.deleteMany({ where: { subject: accountSubject(row) } });
    const before = showOperator(operator);
    const action = before.status === 'invited' ? 'operator.joined' : 'operator.password_changed';
    draft.audit(auditEntry(action, { before, after: showOperator(row) }));
  }
}
