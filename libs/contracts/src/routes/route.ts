import type { z } from 'zod';
import type { ProblemCode } from '../codes';

/**
 * Who may call a route. `decide` is the enforce and admin roles, `read` is viewer and admin,
 * `write` is any admin, `platform` is an admin of the whole platform, `operator` is anyone signed
 * in to the dashboard, `key` is the holder of an API key, and `portal` is a customer in the portal.
 * `monitor` is a viewer or admin of the whole platform, also while Postgres is away.
 */
export type Access =
  'public' | 'key' | 'decide' | 'read' | 'write' | 'platform' | 'monitor' | 'operator' | 'portal';

export interface Route {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** With `:id` for a parameter. */
  path: string;
  summary: string;
  access: Access;
  query?: z.ZodType;
  body?: z.ZodType;
  /** If not the usual limit. */
  maxBodyBytes?: number;
  /** The status of success, if not 200. */
  status?: 201 | 204 | 302;
  response?: z.ZodType;
  /** Problems particular to the route, beyond those that its access and input imply. */
  problems?: readonly ProblemCode[];
  /** A change that takes no Idempotency-Key: a repeat makes nothing twice, or nothing is stored. */
  unkeyed?: true;
}

/** Whether a route changes what Weir enforces, or who may use it. */
export function isChange({ method, access, path }: Route): boolean {
  return (
    method !== 'GET' &&
    (access === 'write' || access === 'platform' || path.startsWith('/v1/portal/keys'))
  );
}

export function takesIdempotencyKey(route: Route): boolean {
  return isChange(route) && !route.unkeyed;
}

/** What a handler receives, after defaults. */
export type BodyOf<R extends { body: z.ZodType }> = z.output<R['body']>;
export type QueryOf<R extends { query: z.ZodType }> = z.output<R['query']>;
export type ResponseOf<R> = R extends { response: z.ZodType } ? z.output<R['response']> : undefined;
