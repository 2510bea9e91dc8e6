import type { WeirError } from './errors';

export interface WeirOptions {
  /** Default: `WEIR_URL`, else `http://127.0.0.1:8080`. */
  url?: string;
  /** An access token (`wt_…`). Default: `WEIR_TOKEN`. */
  token?: string;
  /** Whether a call proceeds when Weir cannot be reached or cannot decide. Default `deny`. */
  whenUnavailable?: 'deny' | 'allow';
  /** For each attempt at a decision. Default 2000. */
  timeoutMs?: number;
  /** For each attempt at anything else. Default 60,000. */
  managementTimeoutMs?: number;
  /** Further attempts, made only where they cannot charge or change twice. Default 2. */
  retries?: number;
  /** Hears of failures that are not thrown. Default: a warning on the console, once a minute. */
  onError?: (error: WeirError) => void;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export type Settings = Required<WeirOptions>;

const WARNING_INTERVAL_MS = 60_000;

function occasionalWarning(): (error: WeirError) => void {
  let quietUntil = 0;
  return (error) => {
    if (Date.now() < quietUntil) return;
    quietUntil = Date.now() + WARNING_INTERVAL_MS;
    console.warn(`@weir/sdk: ${error.message}`);
  };
}

function baseUrl(url: string): string {
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new TypeError('Weir: url must be like https://weir.example.com, with no credentials');
  }
  return url.replace(/\/+$/, '');
}

function wholeNumber(name: string, value: number, min: number): number {
  if (Number.isInteger(value) && value >= min && value < 2 ** 31) return value;
  throw new TypeError(`Weir: ${name} must be a whole number, ${min} or more`);
}

export function resolveOptions(options: WeirOptions): Settings {
  const env = typeof process === 'undefined' ? {} : process.env;
  const token = (options.token ?? env.WEIR_TOKEN)?.trim();
  if (!token || !/^[!-~]+$/.test(token)) {
    throw new TypeError('Weir: give an access token as `token`, or set WEIR_TOKEN');
  }
  const { whenUnavailable = 'deny', timeoutMs = 2000, managementTimeoutMs = 60_000 } = options;
  if (whenUnavailable !== 'deny' && whenUnavailable !== 'allow') {
    throw new TypeError("Weir: whenUnavailable must be 'deny' or 'allow'");
  }
  return {
    url: baseUrl(options.url ?? (env.WEIR_URL || 'http://127.0.0.1:8080')),
    token,
    whenUnavailable,
    timeoutMs: wholeNumber('timeoutMs', timeoutMs, 1),
    managementTimeoutMs: wholeNumber('managementTimeoutMs', managementTimeoutMs, 1),
    retries: wholeNumber('retries', options.retries ?? 2, 0),
    onError: options.onError ?? occasionalWarning(),
    fetch: options.fetch ?? ((input, init) => fetch(input, init)),
  };
}
