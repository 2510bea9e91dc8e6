// The paths that are not in the route table, since they do not speak the API's JSON.
import { RATE_LIMIT_HEADERS, textHeader } from './decisions';
import { ACCESS } from './operation';
import { PROBLEM_MEDIA_TYPE, PROBLEM_REF } from './problems';
import type { JsonObject } from './schemas';

const PROBLEM_CONTENT = { [PROBLEM_MEDIA_TYPE]: { schema: PROBLEM_REF } };

const gateHeaders = {
  'X-Weir-Code': textHeader('The code of the decision or problem'),
  ...RATE_LIMIT_HEADERS,
};

function gateRefusal(description: string): JsonObject {
  return {
    description,
    headers: gateHeaders,
    content: PROBLEM_CONTENT,
  };
}

const gate = {
  operationId: 'gate',
  tags: ['Gate'],
  summary: "Decide a gateway's request",
  description:
    "Takes any method and any subpath. Cost, scope and wait come from the access token's `gate` " +
    'settings, never from the request, and labels from the headers that they name. A refusal is fit to pass on to the end client.',
  security: [
    { gateToken: [], keyHeader: [] },
    { gateToken: [], key: [] },
  ],
  responses: {
    200: {
      description: 'Allowed, and charged',
      headers: {
        ...gateHeaders,
        'X-Weir-Key-Id': textHeader("The key's id. Empty for a request with no key"),
        'X-Weir-Tenant-Id': textHeader("The tenant's id. Empty for a request with no key"),
      },
    },
    401: gateRefusal('The key is missing, unknown, disabled, revoked or expired'),
    403: gateRefusal(
      '`scope_missing`, `tenant_suspended`, `unpriced`, or a limit if `refusalStatus` is 403',
    ),
    429: gateRefusal('A limit refuses the call'),
    500: gateRefusal("The gateway's access token is missing or wrong, or may not decide"),
    503: gateRefusal('`unavailable`: Weir cannot decide now. Nothing was charged'),
  },
};

function service(
  operationId: string,
  summary: string,
  content: JsonObject,
  failure?: string,
): JsonObject {
  const responses = {
    200: { description: 'OK', content },
    503: failure && { description: failure, content: PROBLEM_CONTENT },
  };
  return { get: { operationId, tags: ['Service'], summary, security: [], responses } };
}

const healthy = {
  'application/json': { schema: { type: 'object', properties: { status: { const: 'ok' } } } },
};

const metrics = {
  operationId: 'getMetrics',
  tags: ['Service'],
  summary: 'Read Prometheus metrics',
  description: ACCESS.monitor[0],
  security: ACCESS.monitor[1],
  responses: {
    200: { description: 'OK', content: { 'text/plain': { schema: { type: 'string' } } } },
    401: { description: 'The access token is missing or wrong', content: PROBLEM_CONTENT },
    403: { description: "It is a tenant's, or has the `enforce` role", content: PROBLEM_CONTENT },
    503: {
      description: 'Postgres is away, and this process has not seen the token before',
      content: PROBLEM_CONTENT,
    },
  },
};

export const OTHER_PATHS = {
  '/v1/gate': { get: gate },
  '/healthz': service(
    'getHealth',
    'Tell whether the process is serving',
    healthy,
    'It is shutting down',
  ),
  '/startedz': service(
    'getStarted',
    'Tell whether the process has started, and is serving',
    healthy,
    'It is waiting for Postgres to start, or shutting down',
  ),
  '/readyz': service(
    'getReadiness',
    'Tell whether both stores answer',
    healthy,
    'A store is failing, and `detail` names it',
  ),
  '/metrics': { get: metrics },
  '/openapi.json': service('getOpenApi', 'Read this document', {
    'application/json': { schema: { type: 'object' } },
  }),
};
