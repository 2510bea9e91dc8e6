import { Weir, type WeirOptions } from '@weir/sdk';
import { EXIT, Failure } from './failure';

/** Longer than Weir gives any change, so that a large apply is not given up while it runs. */
const TIMEOUT_MS = 180_000;

export interface Connection {
  url?: string;
}

export function addressOf({ url }: Connection): { url: string; token: string } {
  const { env } = process;
  const token = (env.WEIR_TOKEN || env.WEIR_ADMIN_TOKEN)?.trim();
  if (!token || /[^!-~]/.test(token)) {
    throw new Failure(
      'Set WEIR_TOKEN to an access token, which the dashboard creates.',
      EXIT.misused,
    );
  }
  const given = url ?? (env.WEIR_URL || `http://127.0.0.1:${env.PORT || 8080}`);
  if (!/^https?:\/\/[^@?#]+$/i.test(given) || !URL.canParse(given)) {
    throw new Failure('--url or WEIR_URL must be like https://weir.example.com', EXIT.misused);
  }
  return { url: given.replace(/\/+$/, ''), token };
}

export function connect(connection: Connection, fetch?: WeirOptions['fetch']): Weir {
  return new Weir({ ...addressOf(connection), managementTimeoutMs: TIMEOUT_MS, fetch });
}

/** The key or tenant that the options name, with the part of the client that has it. */
export async function ownerOf(
  options: Connection & { key?: string; tenant?: string },
): Promise<[owners: Weir['keys'] | Weir['tenants'], id: string]> {
  const { key, tenant } = options;
  if ((key === undefined) === (tenant === undefined)) {
    throw new Failure('Give either --key or --tenant.', EXIT.misused);
  }
  const weir = connect(options);
  return key ? [weir.keys, key] : [weir.tenants, (await idOf(weir, 'tenant', tenant))!];
}

/** The id of a tenant or plan that is given by its id or its `externalId`. */
export async function idOf(
  weir: Weir,
  type: 'tenant' | 'plan',
  given: string | undefined,
): Promise<string | undefined> {
  if (given === undefined || /^(ten|plan)_[0-9a-z]{20}$/.test(given)) return given;
  const [found] = (await weir[`${type}s`].page({ externalId: given })).items;
  if (found) return found.id;
  throw new Failure(`No ${type} has the id or externalId "${given}".`, EXIT.refused);
}
