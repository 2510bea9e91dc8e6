import '@fastify/cookie';
import { Injectable } from '@nestjs/common';
import type { Role } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import { Directory } from '../catalog/directory/directory.service';
import { ProblemError } from '../platform/http/problem';
import { sha256 } from '../platform/ids';
import { succeedsWithin } from '../platform/jobs/waiting';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import type { Caller } from './caller';

export const SESSION_COOKIE = 'weir_session';

const SYNC_PATIENCE_MS = 250;

export const SETTING_ADMIN: Caller = {
  type: 'access_token',
  id: 'WEIR_ADMIN_TOKEN',
  name: 'WEIR_ADMIN_TOKEN',
  role: 'admin',
  tenantId: null,
};

/** It has the same id, so that a change that is repeated across a rotation is made once. */
export const PREVIOUS_SETTING_ADMIN: Caller = {
  ...SETTING_ADMIN,
  name: 'WEIR_PREVIOUS_ADMIN_TOKEN',
};

export function bearerOf(authorization: string | undefined): string | undefined {
  return authorization?.match(/^Bearer +(.+)$/i)?.[1];
}

export function cookieOf(request: FastifyRequest, name: string): string | undefined {
  return request.server.parseCookie(request.headers.cookie ?? '')[name];
}

export function unauthorized(): ProblemError {
  return new ProblemError('unauthorized', 'Send a valid access token: Authorization: Bearer wt_…');
}

/** Finds who is calling. It asks Postgres every time, so a removal takes effect at once. */
@Injectable()
export class Authenticator {
  private readonly adminsByHash = new Map<string, Caller>();

  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {
    const { WEIR_ADMIN_TOKEN: token, WEIR_PREVIOUS_ADMIN_TOKEN: previous } = settings.env;
    if (previous) this.adminsByHash.set(sha256(previous), PREVIOUS_SETTING_ADMIN);
    if (token) this.adminsByHash.set(sha256(token), SETTING_ADMIN);
  }

  /** The admin whose token is in the settings, if it is this one. */
  settingAdmin(tokenHash: string): Caller | undefined {
    return this.adminsByHash.get(tokenHash);
  }

  async authenticate(request: FastifyRequest): Promise<Caller> {
    const token = bearerOf(request.headers.authorization);
    const caller = await (token ? this.accessToken(token) : this.operator(request));
    if (!caller) throw unauthorized();
    return caller;
  }

  /** Also knows, while Postgres is away, a token that this process has seen before. */
  async authenticateFromCache(request: FastifyRequest): Promise<Caller> {
    const secret = bearerOf(request.headers.authorization);
    if (!secret || this.settingAdmin(sha256(secret))) return this.authenticate(request);
    await succeedsWithin(SYNC_PATIENCE_MS, this.directory.sync());
    const token = await this.directory.token(sha256(secret));
    if (!token) throw unauthorized();
    const { id, name, role, tenantId } = token;
    return { type: 'access_token', id, name, role, tenantId };
  }

  /** The operator whose session the request carries, if any. */
  async operator(request: FastifyRequest): Promise<Caller | undefined> {
    const secret = cookieOf(request, SESSION_COOKIE);
    if (!secret) return undefined;
    this.refuseCrossSiteWrite(request);
    const session = await this.database.prisma.session.findUnique({
      where: { sha256: sha256(secret), expiresAt: { gt: this.clock.now() } },
      select: { operator: true },
    });
    if (!session) return undefined;
    const { id, name, role, tenantId } = session.operator;
    return { type: 'operator', id, name, role: role as Role, tenantId };
  }

  /** Browsers say where a request comes from; other clients carry no one else's cookie. */
  refuseCrossSiteWrite({ method, headers, host }: FastifyRequest): void {
    if (method === 'GET' || method === 'HEAD') return;
    const ownHosts = [host, URL.parse(this.settings.env.WEIR_PUBLIC_URL ?? '')?.host];
    const site = headers['sec-fetch-site'];
    const crossSite = site
      ? site !== 'same-origin'
      : headers.origin !== undefined && !ownHosts.includes(URL.parse(headers.origin)?.host ?? '');
    if (crossSite) throw new ProblemError('cross_site_request', 'Another site sent this request.');
  }

  private async accessToken(token: string): Promise<Caller | undefined> {
    const hash = sha256(token);
    const admin = this.settingAdmin(hash);
    if (admin) return admin;
    const row = await this.database.prisma.accessToken.findUnique({ where: { sha256: hash } });
    if (!row) return undefined;
    const { id, name, role, tenantId } = row;
    return { type: 'access_token', id, name, role: role as Role, tenantId };
  }
}
