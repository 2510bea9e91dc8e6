import {
  costSchema,
  keySchema,
  limitSchema,
  limitStatusSchema,
  problemSchema,
  type Route,
  type RouteName,
  routes,
} from '@weir/contracts';
import manifest from '../../../../package.json';
import { SESSION_COOKIE } from '../access/authenticator.service';
import { PORTAL_COOKIE } from '../access/portal-visitor';
import { refusalExamples } from './decisions';
import { operationOf } from './operation';
import { OTHER_PATHS } from './other-paths';
import { problemExamples } from './problems';
import { type JsonObject, SchemaSet } from './schemas';
import { TAGS } from './tags';

const DESCRIPTION = `${manifest.description}.

A decision is \`application/json\` whatever its status. Every other error is
\`application/problem+json\` with a stable \`code\`. Unknown fields in a request are refused;
clients must tolerate new fields, codes and kinds in answers.`;

const SERVERS = [
  { url: '/', description: 'The Weir that serves this document' },
  { url: 'http://127.0.0.1:8080', description: 'A Weir on this machine' },
];

const SECURITY_SCHEMES = {
  accessToken: { type: 'http', scheme: 'bearer', description: 'An access token, `wt_…`' },
  session: { type: 'apiKey', in: 'cookie', name: SESSION_COOKIE },
  portal: { type: 'apiKey', in: 'cookie', name: PORTAL_COOKIE },
  key: { type: 'http', scheme: 'bearer', description: "A key's secret, `wk_…`" },
  keyHeader: { type: 'apiKey', in: 'header', name: 'X-API-Key', description: "A key's secret" },
  gateToken: { type: 'apiKey', in: 'header', name: 'X-Weir-Token', description: 'An access token' },
};

/** The OpenAPI 3.1 document, as the text that is served and committed. */
export function openApiJson(): string {
  const inputs = new SchemaSet('input');
  const outputs = new SchemaSet('output');
  for (const shared of [limitSchema, costSchema]) inputs.ref(shared);
  for (const shared of [limitSchema, limitStatusSchema, keySchema, problemSchema])
    outputs.ref(shared);

  const responses = {};
  const paths: Record<string, JsonObject> = {};
  for (const [name, route] of Object.entries(routes) as [RouteName, Route][]) {
    const item = (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {});
    item[route.method.toLowerCase()] = operationOf(name, route, { inputs, outputs, responses });
  }

  const document = {
    openapi: '3.1.0',
    info: {
      title: 'Weir',
      version: manifest.version,
      description: DESCRIPTION,
      license: { name: manifest.license, identifier: manifest.license },
    },
    servers: SERVERS,
    tags: TAGS,
    paths: { ...paths, ...OTHER_PATHS },
    components: {
      securitySchemes: SECURITY_SCHEMES,
      schemas: { ...inputs.components(), ...outputs.components() },
      responses,
      examples: { ...problemExamples(), ...refusalExamples() },
    },
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
