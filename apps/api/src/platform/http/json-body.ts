import { LONG_INTEGER_MESSAGE, quoteLongIntegers } from '@weir/contracts';
import type { FastifyInstance } from 'fastify';
import { isUtf8 } from 'node:buffer';
import { invalidField } from './problem';

/** Takes JSON only. An empty body is no body, as clients send one on a bare POST or DELETE. */
export function parseJsonBodies(fastify: FastifyInstance): void {
  const parse = fastify.getDefaultJsonParser('error', 'ignore');
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    (request, body: Buffer, done) => {
      if (body.length === 0) return done(null, undefined);
      if (!isUtf8(body)) return done(invalidField('', 'The body is not UTF-8 text'));
      const json = body.toString();
      void parse(request, json, (error, value) => {
        if (error) {
          done(invalidField('', 'The body is not valid JSON, or has a "__proto__" field'));
        } else if (json.includes('"metadata"') && quoteLongIntegers(json) !== json) {
          // Every other number has a range, which its schema checks.
          done(invalidField('metadata', LONG_INTEGER_MESSAGE));
        } else {
          done(null, value);
        }
      });
    },
  );
}
