import type { FastifyRequest } from 'fastify';
import type { KeyedRequest } from '../catalog/changes/change-draft';
import { invalidField } from '../platform/http/problem';
import { bearerOf, cookieOf, SESSION_COOKIE } from './authenticator.service';
import { portalSecretOf } from './portal-visitor';

/** For a request that has been admitted. Undefined if it has no Idempotency-Key. */
export function keyedRequestOf(request: FastifyRequest): KeyedRequest | undefined {
  const { method, url, headers, body, visitor } = request;
  const key = headers['idempotency-key'];
  if (key === undefined) return undefined;
  if (typeof key !== 'string' || !/^[ -~]{1,255}$/.test(key)) {
    throw invalidField('Idempotency-Key', 'Must be 1 to 255 printable ASCII characters');
  }
  const credential = visitor
    ? portalSecretOf(request)
    : (bearerOf(headers.authorization) ?? cookieOf(request, SESSION_COOKIE));
  return { key, credential: credential!, content: JSON.stringify([method, url, body]) };
}
