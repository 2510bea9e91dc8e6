import {
  decisionSchema,
  isChange,
  type Route,
  type RouteName,
  takesIdempotencyKey,
} from '@weir/contracts';
import { STATUS_CODES } from 'node:http';
import { RATE_LIMIT_HEADERS, refusalsWith } from './decisions';
import { ANSWER_EXAMPLES, REQUEST_EXAMPLES } from './examples';
import { IMPORT_BODY } from './import-body';
import { type ProblemResponse, problemResponses } from './problems';
import { type JsonObject, queryParameters, type SchemaSet } from './schemas';
import { tagOf } from './tags';

/** What operations share. Describing one adds to it. */
export interface Components {
  inputs: SchemaSet;
  outputs: SchemaSet;
  responses: Record<string, object>;
}

type Responses = Record<number, object | undefined>;

const TOKEN_OR_SESSION = [{ accessToken: [] }, { session: [] }];

/** Who may call, in words and as security requirements. */
export const ACCESS: Record<Route['access'], [description: string, security: object[]]> = {
  public: ['Needs no credential.', []],
  key: ["For a key's holder.", [{ key: [] }]],
  decide: ['For the `enforce` and `admin` roles.', TOKEN_OR_SESSION],
  read: ['For the `viewer` and `admin` roles.', TOKEN_OR_SESSION],
  write: ['For the `admin` role.', TOKEN_OR_SESSION],
  platform: ['For an `admin` of the whole platform.', TOKEN_OR_SESSION],
  monitor: ['For a `viewer` or `admin` of the whole platform.', TOKEN_OR_SESSION],
  portal: ['For a customer in the portal.', [{ portal: [] }]],
  operator: ['For an operator who is signed in.', [{ session: [] }]],
};

const PATH_PARAMETER = { in: 'path', required: true, schema: { type: 'string' } };
const LABEL_PARAMETERS = {
  name: 'labels',
  in: 'query',
  description: 'A parameter for each label, such as `label.user=u_81`',
  style: 'form',
  explode: true,
  schema: {
    type: 'object',
    propertyNames: { pattern: '^label\\.' },
    additionalProperties: { type: 'string' },
  },
};
const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'For 24 hours, a repeat with this key changes nothing and gets the first answer',
  schema: { type: 'string', minLength: 1, maxLength: 255 },
};
const ACCEPTED = 'Saved while Redis is away. Every process obeys the change once Redis is back.';

const CSV_ROUTES: RouteName[] = [
  'getUsage',
  'listStatements',
  'listLoggedCalls',
  'getPortalUsage',
  'getPortalBreakdown',
  'listPortalStatements',
  'listPortalCalls',
];

function successResponses(name: RouteName, route: Route, outputs: SchemaSet): Responses {
  const { status = 200, response } = route;
  const content = response && {
    'application/json': {
      schema: outputs.ref(response, `${name}Answer`),
      example: ANSWER_EXAMPLES[name],
    },
    ...(CSV_ROUTES.includes(name) && {
      'text/csv': { schema: { type: 'string' } },
    }),
  };
  const headers = response === decisionSchema ? RATE_LIMIT_HEADERS : undefined;
  return {
    [status]: { description: STATUS_CODES[status]!, headers, content },
    ...(isChange(route) && { 202: { description: ACCEPTED, content } }),
  };
}

/** A refusal is a decision, and shares its status with some problems. */
function refusalResponse(
  status: number,
  problem: ProblemResponse | undefined,
  outputs: SchemaSet,
): object {
  const { description, examples } = refusalsWith(status);
  const decision = { schema: outputs.ref(decisionSchema), examples };
  return {
    description: problem ? `${description}\n${problem.description}` : description,
    headers: status === 429 ? RATE_LIMIT_HEADERS : undefined,
    content: { 'application/json': decision, ...problem?.content },
  };
}

function failureResponses(route: Route, components: Components): Responses {
  const responses: Responses = {};
  const share = (status: number, name: string, response: object): void => {
    components.responses[name] = response;
    responses[status] = { $ref: `#/components/responses/${name}` };
  };
  const problems = problemResponses(route);
  for (const [status, { name, ...response }] of problems) share(status, name, response);
  for (const status of route.response === decisionSchema ? [403, 429, 503] : []) {
    const problem = problems.get(status);
    const name = problem ? `refusal-${problem.name}` : 'refusal';
    share(status, name, refusalResponse(status, problem, components.outputs));
  }
  return responses;
}

function requestBodyOf(name: RouteName, { body }: Route, inputs: SchemaSet): object | undefined {
  if (name === 'importKeys') return IMPORT_BODY;
  if (!body) return undefined;
  const example = REQUEST_EXAMPLES[name as keyof typeof REQUEST_EXAMPLES];
  const content = { 'application/json': { schema: inputs.ref(body, name), example } };
  return { required: !body.safeParse({}).success, content };
}

export function operationOf(name: RouteName, route: Route, components: Components): JsonObject {
  const [description, security] = ACCESS[route.access];
  const parameters = [
    ...[...route.path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, ...PATH_PARAMETER })),
    ...(route.query ? queryParameters(route.query) : []),
    ...(route.query?.safeParse({ 'label.user': 'u_81' }).success ? [LABEL_PARAMETERS] : []),
    ...(takesIdempotencyKey(route) ? [IDEMPOTENCY_KEY] : []),
  ];
  return {
    operationId: name,
    tags: [tagOf(route.path)],
    summary: route.summary,
    description,
    security,
    parameters: parameters.length > 0 ? parameters : undefined,
    requestBody: requestBodyOf(name, route, components.inputs),
    responses: {
      ...successResponses(name, route, components.outputs),
      ...failureResponses(route, components),
    },
  };
}
