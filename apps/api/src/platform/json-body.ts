import type { FastifyInstance } from 'fastify';
import { invalidField } from './problem';

/** Takes JSON only. An empty body is no body, as clients send one on a bare POST or DELETE. */
export function parseJsonBodies(fastify: FastifyInstance): void {
  const parse = fastify.getDefaultJsonParser('error', 'ignore');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', { parseAs: 'buffer' }, (request, body, done) => {
    if (body.length === 0) return done(null, undefined);
    void parse(request, body.toString(), (error, value) =>
      done(
        error && invalidField('', 'The body is not valid JSON, or has a "__proto__" field'),
        value,
      ),
    );
  });
}
