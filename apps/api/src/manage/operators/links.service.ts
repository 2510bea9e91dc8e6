import { Injectable } from '@nestjs/common';
import { DAY_MS, type Link, type Operator } from '@weir/contracts';
import { callerIdOf, isFormerSetting, storedIssuer } from '../../access/issuer';
import { WITH_TENANT } from '../../access/ownership';
import { auditEntry } from '../../catalog/changes/audit-entry';
import type { Actor, ChangeDraft } from '../../catalog/changes/change-draft';
import { ProblemError } from '../../platform/http/problem';
import { newSecret, sha256 } from '../../platform/ids';
import { Database, type Transaction } from '../../platform/postgres/database';
import type { Link as LinkRow } from '../../platform/prisma/client';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { hasPlatformAdmin } from './operator-checks';
import type { OperatorRow } from './operator.view';

type Purpose = Link['purpose'];

const LIFETIME_MS: Record<Purpose, number> = {
  setup: 7 * DAY_MS,
  invitation: 7 * DAY_MS,
  password_reset: DAY_MS,
  sign_in: DAY_MS,
};

export interface IssuedLink {
  link: string;
  linkExpiresAt: string;
}

export interface OpenLink {
  purpose: Purpose;
  /** Null for setup. */
  operator: OperatorRow | null;
}

/**
 * One-time links. The token follows a `#`, so it reaches no server's log. WEIR_PUBLIC_URL, where
 * set, takes the place of every `baseUrl`.
 */
@Injectable()
export class Links {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  /** Each process prints a link of its own; the first to be used ends them all. */
  async setupLink(baseUrl: string): Promise<string | undefined> {
    const { prisma } = this.database;
    if (await hasPlatformAdmin(prisma)) return undefined;
    return (await this.issue(prisma, baseUrl, { purpose: 'setup' })).link;
  }

  /** Ends the set-up links for good, if a platform admin now exists. */
  async endSetup(tx: Transaction): Promise<void> {
    if (await hasPlatformAdmin(tx)) await tx.link.deleteMany({ where: { purpose: 'setup' } });
  }

  async signInLink(operatorId: string, baseUrl: string): Promise<string> {
    const { prisma } = this.database;
    return (await this.issue(prisma, baseUrl, { purpose: 'sign_in', operatorId })).link;
  }

  /** An invitation or a password-reset link, in place of the operator's earlier links. */
  async renew(
    draft: ChangeDraft,
    issuer: Actor,
    operator: Operator,
    baseUrl: string,
  ): Promise<IssuedLink> {
    draft.audit(auditEntry('operator.link_issued', { before: operator, after: operator }));
    await draft.tx.link.deleteMany({ where: { operatorId: operator.id } });
    return this.issue(draft.tx, baseUrl, {
      purpose: operator.status === 'invited' ? 'invitation' : 'password_reset',
      operatorId: operator.id,
      issuer,
    });
  }

  async issue(
    tx: Transaction,
    baseUrl: string,
    { issuer, ...fields }: { purpose: Purpose; operatorId?: string; issuer?: Actor },
  ): Promise<IssuedLink> {
    const token = newSecret('wl');
    const expiresAt = new Date(this.clock.nowMs() + LIFETIME_MS[fields.purpose]);
    const hash = sha256(token);
    const issuerId = issuer && storedIssuer(issuer, hash, this.settings);
    await tx.link.create({ data: { ...fields, issuerId, sha256: hash, expiresAt } });
    const base = (this.settings.env.WEIR_PUBLIC_URL ?? baseUrl).replace(/\/+$/, '');
    return { link: `${base}/welcome/#${token}`, linkExpiresAt: expiresAt.toISOString() };
  }

  /** Throws `link_expired` unless the token can be used now. */
  async open(token: string, tx: Transaction = this.database.prisma): Promise<OpenLink> {
    const link = await tx.link.findUnique({
      where: { sha256: sha256(token), expiresAt: { gt: this.clock.now() } },
      include: { operator: { include: WITH_TENANT } },
    });
    const isOpen =
      link?.purpose === 'setup'
        ? !(await hasPlatformAdmin(tx))
        : link && (await this.withoutRevoked(tx, [link])).length > 0;
    if (!link || !isOpen) {
      throw new ProblemError('link_expired', 'This link was used or has expired. Get a new one.');
    }
    return { purpose: link.purpose as Purpose, operator: link.operator };
  }

  /** The invitation or password-reset link that still works, of each operator who has one. */
  async openFor(operatorIds: string[]): Promise<Map<string | null, Operator['openLink']>> {
    const { prisma } = this.database;
    const unexpired = await prisma.link.findMany({
      where: {
        operatorId: { in: operatorIds },
        purpose: { in: ['invitation', 'password_reset'] },
        expiresAt: { gt: this.clock.now() },
      },
    });
    const links = await this.withoutRevoked(prisma, unexpired);
    return new Map(
      links.map(({ operatorId, expiresAt, issuerId }) => [
        operatorId,
        { expiresAt: expiresAt.toISOString(), issuerId: issuerId && callerIdOf(issuerId) },
      ]),
    );
  }

  async inspect(token: string): Promise<Link> {
    const { purpose, operator } = await this.open(token);
    return { purpose, email: operator?.email ?? null, name: operator?.name ?? null };
  }

  /** Leaves out those of a revoked access token, which would let its holder back in. */
  private async withoutRevoked(tx: Transaction, links: LinkRow[]): Promise<LinkRow[]> {
    const tokenIds = links.flatMap(({ issuerId }) =>
      issuerId?.startsWith('tok_') ? issuerId : [],
    );
    const revoked = new Set(tokenIds);
    const query = { where: { id: { in: tokenIds } }, select: { id: true } };
    for (const { id } of await tx.accessToken.findMany(query)) revoked.delete(id);
    return links.filter(
      ({ issuerId, sha256: hash }) =>
        !issuerId || !(revoked.has(issuerId) || isFormerSetting(issuerId, hash, this.settings)),
    );
  }
}
