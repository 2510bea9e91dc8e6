import * as oidc from 'openid-client';

const TIMEOUT_S = 10;

type Tokens = Awaited<ReturnType<typeof oidc.authorizationCodeGrant>>;

function refusesClient(error: unknown): boolean {
  if (error instanceof oidc.WWWAuthenticateChallengeError) return true;
  if (!(error instanceof oidc.ResponseBodyError)) return false;
  return (
    error.status === 401 || /^(invalid_(client|request)|unauthorized_client)$/.test(error.error)
  );
}

/**
 * A provider's metadata tells which ways of sending the secret it knows, not which one this client
 * is registered for. So Basic, the standard's default, is tried first and then the body.
 */
export class TokenExchange {
  private lastRefused?: oidc.Configuration;

  private constructor(private readonly clients: oidc.Configuration[]) {}

  static async discover(
    issuer: URL,
    clientId: string,
    secret: string | undefined,
  ): Promise<TokenExchange> {
    const execute = [
      oidc.enableNonRepudiationChecks,
      ...(issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : []),
    ];
    const connect = (authentication: oidc.ClientAuth): Promise<oidc.Configuration> =>
      oidc.discovery(issuer, clientId, undefined, authentication, { timeout: TIMEOUT_S, execute });
    if (secret === undefined) return new TokenExchange([await connect(oidc.None())]);

    const basic = await connect(oidc.ClientSecretBasic(secret));
    const known = basic.serverMetadata().token_endpoint_auth_methods_supported;
    if (!known?.includes('client_secret_post')) return new TokenExchange([basic]);
    const inBody = await connect(oidc.ClientSecretPost(secret));
    return new TokenExchange(known.includes('client_secret_basic') ? [basic, inBody] : [inBody]);
  }

  /** The client to try first: the one that the provider did not last refuse. */
  get client(): oidc.Configuration {
    return this.clients.find((client) => client !== this.lastRefused) ?? this.clients[0]!;
  }

  async redeem(callback: URL, checks: oidc.AuthorizationCodeGrantChecks): Promise<Tokens> {
    const first = this.client;
    try {
      return await oidc.authorizationCodeGrant(first, callback, checks);
    } catch (error) {
      if (!refusesClient(error) || this.clients.length === 1) throw error;
      this.lastRefused = first;
      return oidc.authorizationCodeGrant(this.client, callback, checks);
    }
  }
}
