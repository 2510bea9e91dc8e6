import { LONG_INTEGER_MESSAGE, quoteLongIntegers } from '@weir/contracts';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isUtf8 } from 'node:buffer';
import { Lines } from '../jobs/lines';
import { afterAnswer, hasLeft } from './answer-end';
import { invalidField, ProblemError } from './problem';

/** A body up to this size is parsed at once. */
const SMALL_BYTES = 1024;
/** Of one caller's bodies. More would only age in memory, where it costs each collection. */
const IN_HAND_BYTES = 32 * 1024;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;

export type LinedRequest = FastifyRequest & {
  /** A route that knows its caller before the body is read names the line to wait in. */
  line?: string;
  /** A body that waited, as it came. */
  json?: Buffer;
};

class UnparsedBody {
  constructor(readonly bytes: Buffer) {}
}

/**
 * Takes JSON only. An empty body is no body, as clients send one on a bare POST or DELETE. A large
 * one waits unparsed, behind its caller's others.
 */
export function parseJsonBodies(fastify: FastifyInstance): void {
  const parseJson = fastify.getDefaultJsonParser('error', 'ignore');
  const lines = new Lines(IN_HAND_BYTES);

  function parse(
    request: FastifyRequest,
    bytes: Buffer,
    done: (error: Error | null, body?: unknown) => void,
  ): void {
    if (bytes.length === 0) return done(null, undefined);
    if (!isUtf8(bytes)) return done(invalidField('', 'The body is not UTF-8 text'));
    const json = bytes.toString();
    void parseJson(request, json, (error, value) => {
      if (error) {
        done(invalidField('', 'The body is not valid JSON, or has a "__proto__" field'));
      } else if (json.includes('"metadata"') && quoteLongIntegers(json) !== json) {
        // Every other number has a range, which its schema checks.
        done(invalidField('metadata', LONG_INTEGER_MESSAGE));
      } else {
        done(null, value);
      }
    });
  }

  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    (request, bytes: Buffer, done) =>
      bytes.length > SMALL_BYTES
        ? done(null, new UnparsedBody(bytes))
        : parse(request, bytes, done),
  );

  fastify.addHook('preValidation', (request: LinedRequest, reply, done) => {
    const { body, headers } = request;
    if (!(body instanceof UnparsedBody)) return done();
    if (hasLeft(reply)) return void reply.hijack();
    const line = request.line ?? `unknown ${headers.authorization ?? headers.cookie}`;
    if (lines.waitingSize(line) > MAX_WAITING_BYTES) {
      return done(new ProblemError('unavailable', 'Too many of your requests are waiting.'));
    }
    const read = (): void => {
      if (hasLeft(reply)) return void reply.hijack();
      parse(request, body.bytes, (error, value) => {
        request.body = value;
        request.json = body.bytes;
        done(error ?? undefined);
      });
    };
    // A caller that closes many connections has then been heard on all, and is not decided for nothing.
    let hasWaited = false;
    const start = (): void => void (hasWaited ? setImmediate(read) : read());
    afterAnswer(reply, lines.enter(line, body.bytes.length, start));
    hasWaited = true;
  });
}
