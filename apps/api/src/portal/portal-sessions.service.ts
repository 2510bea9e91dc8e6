import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { PortalSession } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import {
  findSession,
  findVisitor,
  PORTAL_COOKIE,
  portalCookieOf,
  type Visitor,
} from '../access/portal-visitor';
import { ProblemError } from '../platform/http/problem';
import { newSecret, sha256 } from '../platform/ids';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { SettledTime } from '../platform/time/settled-time';
import { countKeys } from './key-terms';

const PRUNE_EVERY_MS = 10 * 60_000;
const SESSION_MS = 60 * 60_000;

function linkExpired(): ProblemError {
  return new ProblemError('link_expired', 'This link has expired or has been used.');
}

/** The sessions that one-time links become. Postgres keeps only hashes. */
@Injectable()
export class PortalSessions implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Removing expired portal sessions', PRUNE_EVERY_MS, async () => {
      const where = { expiresAt: { lte: new Date(this.time.nowMs()) } };
      await this.database.prisma.portalSession.deleteMany({ where });
    });
  }

  async open(token: string, reply: FastifyReply): Promise<PortalSession> {
    const { prisma } = this.database;
    const unopened = { sha256: sha256(token), isOpened: false };
    const visitor = await findVisitor(prisma, unopened, this.clock.now(), this.settings);
    if (!visitor) return this.resume(token, reply.request);

    const secret = newSecret('wps');
    const expiresAt = new Date(this.clock.nowMs() + SESSION_MS);
    const session = await this.describe({ ...visitor, expiresAt });
    const { count } = await prisma.portalSession.updateMany({
      where: unopened,
      data: { sha256: sha256(secret), spentSha256: unopened.sha256, isOpened: true, expiresAt },
    });
    if (count === 0) throw linkExpired();
    this.setCookie(reply, PORTAL_COOKIE, secret, SESSION_MS);
    this.setCookie(reply, portalCookieOf(visitor.tenant.id), secret, SESSION_MS);
    return session;
  }

  /** A spent link opens nothing, but leads a browser back to the session that it already has. */
  private async resume(token: string, request: FastifyRequest): Promise<PortalSession> {
    const { prisma } = this.database;
    const link = await prisma.portalSession.findUnique({ where: { spentSha256: sha256(token) } });
    const visitor =
      link && (await findSession(prisma, request, this.clock.now(), this.settings, link.tenantId));
    if (!visitor) throw linkExpired();
    return this.describe(visitor);
  }

  async describe(visitor: Visitor): Promise<PortalSession> {
    const { tenant, keyTerms, returnUrl, expiresAt } = visitor;
    const count = await countKeys(this.database.prisma, visitor, this.clock.now());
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

  async close({ sessionId, tenant }: Visitor, reply: FastifyReply): Promise<void> {
    await this.database.prisma.portalSession.deleteMany({ where: { id: sessionId } });
    this.setCookie(reply, portalCookieOf(tenant.id), '', 0);
  }

  private setCookie(reply: FastifyReply, name: string, value: string, lifetimeMs: number): void {
    const publicUrl = URL.parse(this.settings.env.WEIR_PUBLIC_URL ?? '');
    const cookie = reply.server.serializeCookie(name, value, {
      path: '/v1/portal',
      httpOnly: true,
      sameSite: 'strict',
      secure: reply.request.protocol === 'https' || publicUrl?.protocol === 'https:',
      maxAge: lifetimeMs / 1000,
    });
    reply.header('set-cookie', cookie);
  }
}
