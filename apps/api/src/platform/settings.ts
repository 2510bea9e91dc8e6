import { meterSchema } from '@weir/contracts';
import path from 'node:path';
import { z } from 'zod';

function integer(min: number, max: number): z.ZodType<number, string> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .refine((value) => value >= min && value <= max, error);
}

function oneOf<const Value extends string>(...values: Value[]): z.ZodEnum<{ [V in Value]: V }> {
  return z.enum(values, `must be one of ${values.join(', ')}`);
}

const flag = z.stringbool('must be true or false');
const adminToken = z
  .string()
  .regex(/^[!-~]{32,512}$/, 'must be 32 to 512 visible ASCII characters');
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' });
const redisUrl = z.url({
  protocol: /^rediss?$/,
  error: 'must be a redis:// or rediss:// URL, or several separated by commas',
});

/** With a Unix socket, a URL may name a user and no host, which only Postgres's clients allow. */
function parsePostgresUrl(url: string): URL | null {
  return URL.parse(url) ?? URL.parse(url.replace('@/', '@localhost/'));
}

const postgresUrl = z
  .string()
  .trim()
  .refine(
    (url) => /^postgres(ql)?:\/\//i.test(url) && parsePostgresUrl(url),
    'must be a postgres:// URL, with any special character in its password percent-encoded',
  );

const environmentSchema = z.object({
  HOST: z.string().default('127.0.0.1'),
  PORT: integer(0, 65_535).default(8080),
  DATABASE_URL: postgresUrl.optional(),
  REDIS_URL: z
    .string()
    .transform((urls) => urls.split(',').map((url) => url.trim()))
    .pipe(z.array(redisUrl))
    .optional(),
  WEIR_REDIS_MODE: oneOf('standalone', 'cluster', 'sentinel').default('standalone'),
  WEIR_REDIS_SENTINEL_NAME: z.string().default('mymaster'),
  WEIR_REDIS_SENTINEL_PASSWORD: z.string().optional(),
  WEIR_REDIS_TIMEOUT_MS: integer(20, 60_000).default(200),
  WEIR_COMMIT: oneOf('before-answer', 'background').default('before-answer'),
  WEIR_DATA_DIR: z.string().default('.weir'),
  WEIR_ADMIN_TOKEN: adminToken.optional(),
  WEIR_PREVIOUS_ADMIN_TOKEN: adminToken.optional(),
  WEIR_PUBLIC_URL: httpUrl.optional(),
  /** How many proxies stand before Weir. */
  WEIR_TRUST_PROXY: z
    .union(
      [flag.transform(Number), integer(2, 9)],
      'must be true, false or a number of proxies up to 9',
    )
    .default(0),
  WEIR_LOG_LEVEL: oneOf('debug', 'info', 'warn', 'error', 'silent').default('info'),
  WEIR_MAX_KEYS: integer(1, 1e9).default(200_000),
  WEIR_MAX_HOLDS: integer(1, 1e7).default(10_000),
  WEIR_MAX_RECORDS: integer(1, 1e9).default(1_000_000),
  WEIR_MAX_BALANCES: integer(1, 1e9).default(1_000_000),
  WEIR_MAX_BACKLOG_MB: integer(1, 100_000).default(256),
  WEIR_UNREPORTED_LABELS: z
    .string()
    .transform((names) => names.split(',').map((name) => name.trim()))
    .refine(
      (names) => names.every((name) => meterSchema.safeParse(name).success),
      'must be names of labels, separated by commas',
    )
    .default(['ip', 'path']),
  WEIR_KEEP_LABELS_DAYS: integer(1, 36_500).optional(),
  WEIR_KEEP_REFUSALS_DAYS: integer(1, 36_500).default(7),
  WEIR_KEEP_AUDIT_DAYS: integer(1, 36_500).optional(),
  WEIR_DRAIN_MS: integer(0, 300_000).optional(),
  WEIR_REQUEST_TIMEOUT_MS: integer(100, 3_600_000).default(30_000),
  WEIR_SHUTDOWN_TIMEOUT_MS: integer(0, 3_600_000).default(65_000),
  WEIR_WEBHOOKS_ALLOW_PRIVATE: flag.default(false),
  WEIR_OIDC_ISSUER: httpUrl.optional(),
  WEIR_OIDC_CLIENT_ID: z.string().optional(),
  WEIR_OIDC_CLIENT_SECRET: z.string().optional(),
});
type Environment = z.infer<typeof environmentSchema>;

/** Each setting, and the others that it makes no sense without. */
const COMPANIONS: [keyof Environment, keyof Environment][] = [
  ['DATABASE_URL', 'REDIS_URL'],
  ['REDIS_URL', 'DATABASE_URL'],
  ['WEIR_PREVIOUS_ADMIN_TOKEN', 'WEIR_ADMIN_TOKEN'],
  ['WEIR_OIDC_ISSUER', 'WEIR_OIDC_CLIENT_ID'],
  ['WEIR_OIDC_ISSUER', 'WEIR_PUBLIC_URL'],
  ['WEIR_OIDC_CLIENT_ID', 'WEIR_OIDC_ISSUER'],
];

/** A reason not to start that the person starting Weir can mend; shown without a stack. */
export class StartupError extends Error {}

export class Settings {
  constructor(
    readonly env: Environment,
    /** The built package's folder, with the migrations, the dashboard and the worker. */
    private readonly distDir: string,
  ) {}

  get embedded(): boolean {
    return this.env.DATABASE_URL === undefined;
  }

  /** The `?schema=` of DATABASE_URL. */
  get databaseSchema(): string | undefined {
    return parsePostgresUrl(this.env.DATABASE_URL ?? '')?.searchParams.get('schema') || undefined;
  }

  asset(name: string): string {
    return path.join(this.distDir, name);
  }
}

/** Weir's clients and its Compose file read these, often from the same environment. */
const READ_ELSEWHERE = ['WEIR_URL', 'WEIR_TOKEN', 'WEIR_PUBLISH'];
/** Kubernetes sets such names for each service whose name begins with `weir`. */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)/;

/** The `WEIR_*` names that are set and that mean nothing, as they are probably misspelt. */
export function unknownSettings(variables: NodeJS.ProcessEnv): string[] {
  const known = [...Object.keys(environmentSchema.shape), ...READ_ELSEWHERE];
  return Object.entries(variables)
    .filter(([name, value]) => value && !value.startsWith('tcp://') && !SERVICE_LINK.test(name))
    .map(([name]) => name)
    .filter((name) => name.startsWith('WEIR_') && !known.includes(name));
}

/** Messages name the setting and never its value, which may be a secret. */
export function readSettings(variables: NodeJS.ProcessEnv, distDir: string): Settings {
  const given = Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
  const { data: env, error } = environmentSchema.safeParse(given);
  const faults = error?.issues.map((issue) => `${String(issue.path[0])} ${issue.message}`) ?? [];
  for (const [name, companion] of COMPANIONS) {
    if (given[name] && !given[companion]) faults.push(`${companion} must be set with ${name}`);
  }
  if (env?.WEIR_REDIS_MODE === 'standalone' && (env.REDIS_URL?.length ?? 0) > 1) {
    faults.push('REDIS_URL names several servers, so WEIR_REDIS_MODE must be cluster or sentinel');
  }
  if (!env || faults.length > 0) throw new StartupError(faults.join('\n'));
  return new Settings(env, distDir);
}
