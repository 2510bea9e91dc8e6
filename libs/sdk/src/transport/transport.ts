import type { CallOptions, ChangeOptions, Settings } from '../options';
import { type AttemptResult, resultOfFailure, resultOfResponse } from './attempt-result';
import { backoffMs, sleep } from './waiting';

export interface Call extends CallOptions {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: object;
  body?: string;
  contentType?: string;
  accept?: string;
  timeoutMs?: number;
  /** Doing it twice is the same as doing it once. A GET always is. */
  repeatable?: boolean;
  /** Sent as Idempotency-Key, which makes a change repeatable. */
  changeKey?: string;
}

/** An id as one segment of a path. URLs resolve dots, even escaped ones. */
export function segment(id: string): string {
  if (typeof id !== 'string' || /^\.{0,2}$/.test(id)) {
    throw new TypeError(`Weir: ${JSON.stringify(id)} is not an id`);
  }
  return encodeURIComponent(id);
}

function queryString(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

const THIS_MACHINE = /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|(.+\.)?localhost\.?)$/;

export class Transport {
  readonly #settings: Settings;
  /** Bun would hand HTTP_PROXY the token and every key, even for a Weir on this machine. */
  readonly #proxy: { proxy?: false };

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#proxy = THIS_MACHINE.test(new URL(settings.url).hostname) ? { proxy: false } : {};
  }

  /** One attempt. Throws only the reason of the caller's signal. */
  async attempt(call: Call): Promise<AttemptResult> {
    const { url, token, fetch, managementTimeoutMs } = this.#settings;
    const { method, body, signal, timeoutMs = managementTimeoutMs } = call;
    const headers: Record<string, string> = { authorization: `Bearer ${token}` };
    if (body !== undefined) headers['content-type'] = call.contentType ?? 'application/json';
    if (call.changeKey !== undefined) headers['idempotency-key'] = call.changeKey;
    if (call.accept) headers.accept = call.accept;

    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error(`timed out after ${timeoutMs} ms`));
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      const init = {
        method,
        headers,
        body,
        redirect: 'manual',
        signal: controller.signal,
        ...this.#proxy,
      } as const;
      const response = await fetch(url + call.path + queryString(call.query), init);
      return await resultOfResponse(response, url);
    } catch (failure) {
      signal?.throwIfAborted();
      return resultOfFailure(failure, url);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** The answer's body, after whatever retries are safe. */
  async send<Answer>(call: Call): Promise<Answer> {
    const repeatable = call.repeatable ?? call.method === 'GET';
    for (let retries = 0; ; retries++) {
      const result = await this.attempt(call);
      if (result.kind === 'answered') return result.body as Answer;
      const safe = result.kind === 'untouched' || (result.kind === 'lost' && repeatable);
      if (!safe || retries >= this.#settings.retries) throw result.error;
      await sleep(backoffMs(retries), call.signal);
    }
  }

  /** A change that is made once, however often it has to be sent. */
  change<Answer>(
    method: Call['method'],
    path: string,
    { body, query }: { body?: object; query?: object },
    { idempotencyKey = crypto.randomUUID(), ...options }: ChangeOptions = {},
  ): Promise<Answer> {
    const request = { method, path, query, body: body && JSON.stringify(body) };
    return this.send({ ...options, ...request, changeKey: idempotencyKey, repeatable: true });
  }

  get<Answer>(path: string, query?: object, options?: CallOptions): Promise<Answer> {
    return this.send({ ...options, method: 'GET', path, query });
  }

  post<Answer>(path: string, body: object = {}, options?: Partial<Call>): Promise<Answer> {
    return this.send({ method: 'POST', ...options, path, body: JSON.stringify(body) });
  }
}
