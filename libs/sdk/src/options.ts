import type { WeirError } from './errors';
import {
  checkOptions,
  FUNCTION,
  oneOf,
  orNull,
  type Rules,
  TEXT,
  wholeNumber,
} from './option-rules';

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
  /** How long a process that is ending waits to send its last settlements. Default 30,000. */
  shutdownTimeoutMs?: number;
  /** Further attempts, made only where they cannot charge or change twice. Default 2. */
  retries?: number;
  /** Hears of failures that are not thrown. Default: a warning on the console, once a minute. */
  onError?: (error: WeirError) => void;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ChangeOptions extends CallOptions {
  /** For 24 hours, a call with the same one gets the first answer. By default, only retries share it. */
  idempotencyKey?: string;
}

export type Settings = Required<WeirOptions>;

const WARNING_INTERVAL_MS = 60_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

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

export const CLIENT_RULES: Rules<WeirOptions> = {
  url: orNull(TEXT),
  token: orNull(TEXT),
  whenUnavailable: oneOf('deny', 'allow'),
  timeoutMs: wholeNumber(1, MAX_TIMER_MS),
  managementTimeoutMs: wholeNumber(1, MAX_TIMER_MS),
  shutdownTimeoutMs: wholeNumber(0, MAX_TIMER_MS),
  retries: orNull(wholeNumber(0, MAX_TIMER_MS)),
  onError: orNull(FUNCTION),
  fetch: orNull(FUNCTION),
};

export function resolveOptions(options: WeirOptions): Settings {
  checkOptions(options, CLIENT_RULES);
  const env = typeof process === 'undefined' ? {} : process.env;
  const token = (options.token ?? env.WEIR_TOKEN)?.trim();
  if (!token || !/^[!-~]+$/.test(token)) {
    throw new TypeError('Weir: give an access token as `token`, or set WEIR_TOKEN');
  }
  return {
    url: baseUrl(options.url ?? (env.WEIR_URL || 'http://127.0.0.1:8080')),
    token,
    whenUnavailable: options.whenUnavailable ?? 'deny',
    timeoutMs: options.timeoutMs ?? 2000,
    managementTimeoutMs: options.managementTimeoutMs ?? 60_000,
    shutdownTimeoutMs: options.shutdownTimeoutMs ?? 30_000,
    retries: options.retries ?? 2,
    onError: options.onError ?? occasionalWarning(),
    fetch: options.fetch ?? ((input, init) => fetch(input, init)),
  };
}
