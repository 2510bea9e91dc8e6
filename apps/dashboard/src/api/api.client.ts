import {
  isChange,
  type Problem,
  quoteLongIntegers,
  type ResponseOf,
  type Route,
  type RouteName,
  type Routes,
  routes,
  takesIdempotencyKey,
} from '@weir/contracts';
import type { z } from 'zod';
import { showToast } from '../ui/toast';
import { ApiError } from './api.error';
import { closeKey, keyFor } from './change-keys';
import { inCustomersWords, isForCustomers, SAFE_TO_REPEAT } from './customer.errors';
import { describeProblem } from './problem.sentence';

type InputOf<R> = (R extends { path: `${string}:id${string}` } ? { id: string } : unknown) &
  (R extends { path: `${string}:grantId${string}` } ? { grantId: string } : unknown) &
  (R extends { query: z.ZodType } ? { query?: Partial<z.output<R['query']>> } : unknown) &
  (R extends { body: z.ZodType } ? { body: z.input<R['body']> } : unknown) & { file?: Blob };

export type Input<Name extends RouteName> = InputOf<Routes[Name]>;
export type Output<Name extends RouteName> = ResponseOf<Routes[Name]>;

interface AnyInput {
  id?: string;
  grantId?: string;
  query?: Record<string, unknown>;
  body?: unknown;
  file?: Blob;
}

/** A dialog cannot be closed while it saves, so a save must end. */
const CHANGE_TIMEOUT_MS = 30_000;

function urlOf({ path }: Route, { id = '', grantId = '', query = {} }: AnyInput): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const filled = path
    .replace(':id', encodeURIComponent(id))
    .replace(':grantId', encodeURIComponent(grantId));
  return filled + (given.length > 0 ? `?${search}` : '');
}

/** With no answer, nobody can tell whether a change was made. */
function unanswered(route: Route, { query }: AnyInput, reason: string): ApiError {
  const doubt = isChange(route) && !query?.dryRun ? ` ${SAFE_TO_REPEAT}` : '';
  return new ApiError('unavailable', reason + doubt);
}

async function errorOf(
  route: Route,
  response: Response,
  noAnswer: (reason: string) => ApiError,
): Promise<ApiError> {
  if (!response.headers.get('content-type')?.includes('problem+json')) {
    return noAnswer(`Weir did not answer (HTTP ${response.status}).`);
  }
  const problem: Problem = await response.json();
  const isCustomersSession = isForCustomers(route) && problem.code === 'unauthorized';
  const sentence = isCustomersSession ? problem.detail : describeProblem(problem);
  return new ApiError(problem.code, sentence, problem.errors, problem.requestId);
}

/** Calls a route with the session cookie. Anything but success is thrown as an ApiError. */
export async function request<Name extends RouteName>(
  name: Name,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Response> {
  const route: Route = routes[name];
  const { body, file } = input as AnyInput;
  const noAnswer = (reason: string): ApiError => unanswered(route, input as AnyInput, reason);
  const worded = (error: ApiError): ApiError =>
    isForCustomers(route) ? inCustomersWords(error, route) : error;
  const url = urlOf(route, input as AnyInput);
  const json = body ? JSON.stringify(body) : undefined;
  // A creation is the same one even if its form was edited since. An edit has its version.
  const change = `${route.method} ${url} ${route.method === 'PATCH' ? json : ''}`;
  const isKeyed = takesIdempotencyKey(route);
  const response = await fetch(url, {
    method: route.method,
    headers: {
      ...(json && { 'content-type': 'application/json' }),
      ...(isKeyed && { 'idempotency-key': keyFor(change) }),
    },
    body: json ?? file,
    signal: signal ?? (isKeyed ? AbortSignal.timeout(CHANGE_TIMEOUT_MS) : undefined),
  }).catch(() => {
    throw worded(noAnswer('Weir cannot be reached. Check that it is running.'));
  });
  if (!response.ok) throw worded(await errorOf(route, response, noAnswer));
  closeKey(change);
  if (response.status === 202) {
    showToast(
      isForCustomers(route)
        ? 'Saved. It may take a little while to apply.'
        : 'Saved, but not enforced yet. It takes effect when Redis is back.',
      'warn',
    );
  }
  return response;
}

/** A sum too long for a number comes as a string of digits, which `formatNumber` shows exactly. */
export async function call<Name extends RouteName>(
  name: Name,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Output<Name>> {
  const text = await (await request(name, input, signal)).text();
  return text ? JSON.parse(quoteLongIntegers(text)) : (undefined as Output<Name>);
}
