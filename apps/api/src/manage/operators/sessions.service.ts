import type { SerializeOptions } from '@fastify/cookie';
import { Injectable } from '@nestjs/common';
import { DAY_MS, type Session } from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Authenticator, cookieOf, SESSION_COOKIE } from '../../access/authenticator.service';
import { WITH_TENANT } from '../../access/ownership';
import { ProblemError } from '../../platform/http/problem';
import { newSecret, sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { Clock } from '../../platform/time/clock';
import { hasPlatformAdmin } from './operator-checks';
import { showOperator } from './operator.view';

const SESSION_MS = 14 * DAY_MS;

/** An operator who has shown who they are, with the password's hash if that was the means. */
export interface Proof {
  id: string;
  passwordHash?: string | null;
}

/** Who is signed in to the dashboard, by a cookie whose hash Postgres keeps. */
@Injectable()
export class Sessions {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    private readonly settings: Settings,
    private readonly authenticator: Authenticator,
  ) {}

  async current(request: FastifyRequest): Promise<Session> {
    return this.describe((await this.authenticator.operator(request))?.id);
  }

  /** Refused if the operator was removed, or the password changed, since the proof was checked. */
  async start({ id, passwordHash }: Proof, reply: FastifyReply): Promise<Session> {
    const secret = newSecret('ws');
    const expiresAt = new Date(this.clock.nowMs() + SESSION_MS);
    await this.forget(reply.request);
    await this.database.prisma.$transaction(async (tx) => {
      const { count } = await tx.operator.updateMany({
        where: { id, passwordHash },
        data: { lastSignInAt: this.clock.now() },
      });
      if (count === 0) throw new ProblemError('invalid_credentials', 'Sign in again.');
      await tx.session.create({ data: { sha256: sha256(secret), operatorId: id, expiresAt } });
    });
    this.setCookie(reply, SESSION_COOKIE, secret, SESSION_MS);
    return this.describe(id);
  }

  async end(reply: FastifyReply): Promise<void> {
    await this.forget(reply.request);
    this.setCookie(reply, SESSION_COOKIE, '', 0);
  }

  /** Lax, since a strict cookie would not come back from a single sign-on provider. */
  setCookie(reply: FastifyReply, name: string, value: string, lifetimeMs: number): void {
    const publicUrl = URL.parse(this.settings.env.WEIR_PUBLIC_URL ?? '');
    const options: SerializeOptions = {
      path: '/',
      httpOnly: true,
      sameSite: 'lax',
      secure: reply.request.protocol === 'https' || publicUrl?.protocol === 'https:',
      maxAge: lifetimeMs / 1000,
    };
    reply.header('set-cookie', reply.server.serializeCookie(name, value, options));
  }

  private async forget(request: FastifyRequest): Promise<void> {
    const secret = cookieOf(request, SESSION_COOKIE);
    if (secret)
      await this.database.prisma.session.deleteMany({ where: { sha256: sha256(secret) } });
  }

  private async describe(id: string | undefined): Promise<Session> {
    const { operator } = this.database.prisma;
    const row = id ? await operator.findUnique({ where: { id }, include: WITH_TENANT }) : null;
    return {
      operator: row && showOperator(row),
      needsSetup: !row && !(await hasPlatformAdmin(this.database.prisma)),
      singleSignOn: this.settings.env.WEIR_OIDC_ISSUER !== undefined,
      ...(row && { hasPassword: row.passwordHash !== null }),
    };
  }
}
