import { Injectable } from '@nestjs/common';
import { pageAfterSignIn, type SingleSignOnError } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import * as oidc from 'openid-client';
import { cookieOf } from '../../access/authenticator.service';
import { Log } from '../../platform/log';
import { reasonOf } from '../../platform/reason';
import { Database } from '../../platform/postgres/database';
import { Settings } from '../../platform/settings';
import { operatorsWithEmail } from './operator-checks';
import { Sessions } from './sessions.service';
import { TokenExchange } from './token-exchange';

const ATTEMPT_COOKIE = 'weir_sso';
const NEXT_COOKIE = 'weir_sso_next';
const ATTEMPT_MS = 10 * 60_000;

interface Claims {
  email?: unknown;
  email_verified?: unknown;
  /** Microsoft Entra's stand-in for `email_verified`: the owner of the address's domain is verified. */
  xms_edov?: unknown;
}

/** Undefined if the provider does not say. */
function isVerified({ email_verified, xms_edov }: Claims): boolean | undefined {
  const said = email_verified ?? xms_edov;
  return said == null ? undefined : /^(true|1)$/i.test(String(said));
}

function signInPage(error: SingleSignOnError, next: string): string {
  return `/sign-in/?${new URLSearchParams({ error, ...(next !== '/' && { next }) }).toString()}`;
}

/**
 * OpenID Connect, by the code flow with PKCE. It signs in operators who were invited, by their
 * verified email address, and creates none. Both steps answer where the browser goes next.
 */
@Injectable()
export class SingleSignOn {
  private discovered?: TokenExchange;

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly sessions: Sessions,
    private readonly log: Log,
  ) {}

  start(reply: FastifyReply, asked: string | undefined): Promise<string> {
    const next = pageAfterSignIn(asked);
    return this.withProvider(next, async (provider) => {
      const [state, nonce] = [oidc.randomState(), oidc.randomNonce()];
      const verifier = oidc.randomPKCECodeVerifier();
      this.sessions.setCookie(
        reply,
        ATTEMPT_COOKIE,
        [state, nonce, verifier].join('.'),
        ATTEMPT_MS,
      );
      if (next !== '/' || cookieOf(reply.request, NEXT_COOKIE)) {
        this.sessions.setCookie(reply, NEXT_COOKIE, next, ATTEMPT_MS);
      }
      return oidc.buildAuthorizationUrl(provider.client, {
        redirect_uri: this.callbackUrl().href,
        scope: 'openid email',
        state,
        nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
      }).href;
    });
  }

  finish(reply: FastifyReply): Promise<string> {
    const next = pageAfterSignIn(cookieOf(reply.request, NEXT_COOKIE));
    return this.withProvider(next, async (provider) => {
      const claims = await this.claims(provider, reply);
      const { email } = claims;
      if (typeof email !== 'string' || !isVerified(claims)) {
        return signInPage('unverified_email', next);
      }
      // Only ASCII is folded: lower-casing turns some other letters into ASCII ones.
      const folded = email.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
      const [operator] = await operatorsWithEmail(this.database.prisma, folded);
      if (!operator) return signInPage('not_invited', next);
      await this.database.prisma.link.deleteMany({
        where: { operatorId: operator.id, purpose: 'invitation' },
      });
      await this.sessions.start({ id: operator.id }, reply);
      return next;
    });
  }

  private async claims(provider: TokenExchange, reply: FastifyReply): Promise<Claims> {
    const [state, nonce, verifier] = cookieOf(reply.request, ATTEMPT_COOKIE)?.split('.') ?? [];
    this.sessions.setCookie(reply, ATTEMPT_COOKIE, '', 0);
    if (!state || !nonce || !verifier) {
      throw new Error('The sign-in took too long, or did not start at WEIR_PUBLIC_URL');
    }
    const answer = this.callbackUrl();
    answer.search = new URL(reply.request.url, answer).search;
    const tokens = await provider.redeem(answer, {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
    });
    const claims = tokens.claims()!;
    const complete = 'email' in claims && isVerified(claims as Claims) !== undefined;
    if (complete || !provider.client.serverMetadata().userinfo_endpoint) return claims as Claims;
    return oidc.fetchUserInfo(provider.client, tokens.access_token, claims.sub);
  }

  private callbackUrl(): URL {
    return new URL('/v1/auth/sso/callback', this.settings.env.WEIR_PUBLIC_URL);
  }

  /** Discovery waits for the first use, so a provider that is down does not stop Weir's start. */
  private async withProvider(
    next: string,
    step: (provider: TokenExchange) => Promise<string>,
  ): Promise<string> {
    const { WEIR_OIDC_ISSUER, WEIR_OIDC_CLIENT_ID, WEIR_OIDC_CLIENT_SECRET } = this.settings.env;
    if (!WEIR_OIDC_ISSUER || !WEIR_OIDC_CLIENT_ID) return signInPage('not_configured', next);
    try {
      this.discovered ??= await TokenExchange.discover(
        new URL(WEIR_OIDC_ISSUER),
        WEIR_OIDC_CLIENT_ID,
        WEIR_OIDC_CLIENT_SECRET,
      );
      return await step(this.discovered);
    } catch (error) {
      const { error: providerError, cause } = error as { error?: string; cause?: unknown };
      const detail = providerError ?? (cause instanceof Error ? cause.message : undefined);
      this.log.warn('Single sign-on failed', { reason: reasonOf(error), detail });
      return signInPage('failed', next);
    }
  }
}
