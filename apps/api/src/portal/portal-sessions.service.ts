import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { CreatePortalLink, PortalLink, PortalSession } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import type { Caller } from '../access/caller';
import { storedIssuer } from '../access/issuer';
import { plansOpenTo } from '../access/ownership';
import { findVisitor, PORTAL_COOKIE, type Visitor } from '../access/portal-visitor';
import { Changes, type Committed } from '../catalog/changes/changes.service';
import { invalidField, notFound, ProblemError } from '../platform/http/problem';
import { newId, newSecret, sha256 } from '../platform/ids';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { SettledTime } from '../platform/time/settled-time';
import { changeableKeyIds, keyTermsOf } from './key-terms';

const LINK_MS = 10 * 60_000;
const SESSION_MS = 60 * 60_000;

function linkExpired(): ProblemError {
  return new ProblemError('link_expired', 'This link has expired or has been used.');
}

/** One-time links, and the sessions that they become. Postgres keeps only hashes. */
@Injectable()
export class PortalSessions implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly clock: Clock,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Removing expired portal sessions', LINK_MS, async () => {
      const where = { expiresAt: { lte: new Date(this.time.nowMs()) } };
      await this.database.prisma.portalSession.deleteMany({ where });
    });
  }

  /** The token follows a `#`, so it reaches no log, and a link's preview does not use it up. */
  link(
    caller: Caller,
    tenantId: string,
    { keys, returnUrl }: CreatePortalLink,
    origin: string,
  ): Promise<Committed<PortalLink>> {
    return this.changes.commit(caller, async (draft) => {
      const { tx, now } = draft;
      const tenant = await tx.tenant.findUnique({ where: { id: tenantId, deletedAt: null } });
      if (!tenant) throw notFound('tenant');
      if (
        keys?.planId &&
        !(await tx.plan.count({ where: { id: keys.planId, ...plansOpenTo(tenantId) } }))
      ) {
        throw invalidField('keys.planId', "No such plan among the shared and the tenant's own");
      }

      const [id, token] = [newId('por'), newSecret('wpl')];
      const expiresAt = new Date(now.getTime() + LINK_MS).toISOString();
      const keyTerms = keys ? { ...keyTermsOf(keys) } : undefined;
      await tx.portalSession.create({
        data: {
          id,
          sha256: sha256(token),
          tenantId,
          issuerId: storedIssuer(caller.id, id, this.settings),
          keyTerms,
          returnUrl,
          expiresAt,
        },
      });
      draft.audit({
        action: 'portal_link.created',
        resourceId: id,
        resourceName: tenant.name,
        tenantId,
        after: { ...keyTerms, expiresAt },
      });
      const base = (this.settings.env.WEIR_PUBLIC_URL ?? origin).replace(/\/+$/, '');
      return { url: `${base}/portal/#${token}`, expiresAt };
    });
  }

  async open(token: string, reply: FastifyReply): Promise<PortalSession> {
    const { prisma } = this.database;
    const unopened = { sha256: sha256(token), isOpened: false };
    const visitor = await findVisitor(prisma, unopened, this.clock.now(), this.settings);
    if (!visitor) throw linkExpired();

    const secret = newSecret('wps');
    const expiresAt = new Date(this.clock.nowMs() + SESSION_MS);
    const session = await this.describe({ ...visitor, expiresAt });
    const { count } = await prisma.portalSession.updateMany({
      where: unopened,
      data: { sha256: sha256(secret), isOpened: true, expiresAt },
    });
    if (count === 0) throw linkExpired();
    this.setCookie(reply, secret, SESSION_MS);
    return session;
  }

  async describe(visitor: Visitor): Promise<PortalSession> {
    const { tenant, keyTerms, returnUrl, expiresAt } = visitor;
    const { size: count } = await changeableKeyIds(this.database.prisma, visitor, this.clock.now());
    return {
      tenantId: tenant.id,
      name: tenant.name,
      status: tenant.status as PortalSession['status'],
      timeZone: tenant.timeZone,
      expiresAt: expiresAt.toISOString(),
      returnUrl: returnUrl ?? undefined,
      keys: keyTerms ? { count, max: keyTerms.max } : undefined,
    };
  }

  async close({ sessionId }: Visitor, reply: FastifyReply): Promise<void> {
    await this.database.prisma.portalSession.deleteMany({ where: { id: sessionId } });
    this.setCookie(reply, '', 0);
  }

  private setCookie(reply: FastifyReply, value: string, lifetimeMs: number): void {
    const publicUrl = URL.parse(this.settings.env.WEIR_PUBLIC_URL ?? '');
    const cookie = reply.server.serializeCookie(PORTAL_COOKIE, value, {
      path: '/v1/portal',
      httpOnly: true,
      sameSite: 'strict',
      secure: reply.request.protocol === 'https' || publicUrl?.protocol === 'https:',
      maxAge: lifetimeMs / 1000,
    });
    reply.header('set-cookie', cookie);
  }
}
