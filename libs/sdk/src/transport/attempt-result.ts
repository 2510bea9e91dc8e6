import { type FieldError, WeirError } from '../errors';

/**
 * What became of one attempt. After `untouched` Weir is known to have done nothing, after `lost`
 * it may have done it all, and `rejected` would only be rejected again.
 */
export type AttemptResult =
  | { kind: 'answered'; body: unknown }
  | { kind: 'untouched' | 'lost' | 'rejected'; error: WeirError };

interface ErrorBody {
  allowed?: boolean;
  code?: string;
  detail?: string;
  requestId?: string;
  errors?: FieldError[];
}

interface FetchFailure {
  message?: string;
  code?: unknown;
  cause?: FetchFailure;
}

/** Failures that come before a connection exists, as Node and Bun name them. */
const NOT_SENT: unknown[] = [
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'UND_ERR_CONNECT_TIMEOUT',
  'ConnectionRefused',
  'FailedToOpenSocket',
];

export function resultOfFailure(failure: unknown, url: string): AttemptResult {
  const { cause, message, code } = failure as FetchFailure;
  const reason = [cause?.code, code].find((name) => typeof name === 'string');
  const error = new WeirError(`No answer from Weir at ${url}: ${reason ?? message}`, {
    code: 'unavailable',
    cause: failure,
  });
  return { kind: NOT_SENT.includes(reason) ? 'untouched' : 'lost', error };
}

export function undecidedError(): WeirError {
  return new WeirError('Weir cannot decide at the moment', { code: 'unavailable', status: 503 });
}

/** Throws if the body breaks off. */
export async function resultOfResponse(response: Response, url: string): Promise<AttemptResult> {
  const { status, ok } = response;
  const type = response.headers.get('content-type') ?? '';
  const text = await response.text();
  if (ok && type.startsWith('text/csv')) return { kind: 'answered', body: text };
  if (status === 204 || (status === 202 && !text)) return { kind: 'answered', body: undefined };

  const body = type.includes('json') ? (JSON.parse(text) as ErrorBody | null) : null;
  if (body?.allowed === false && status === 503) {
    return { kind: 'untouched', error: undecidedError() };
  }
  if (body && (ok || body.allowed === false)) return { kind: 'answered', body };

  const { requestId, errors } = body ?? {};
  const message = body?.detail ?? `${url} answered ${status}, and not as Weir does`;
  if (status >= 500) {
    const error = new WeirError(message, { code: 'unavailable', status, requestId });
    return { kind: 'lost', error };
  }
  const code = body?.code ?? 'unexpected_response';
  return { kind: 'rejected', error: new WeirError(message, { code, status, requestId, errors }) };
}
