import { type Checked, type Route, routes } from '@weir/contracts';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { Lines } from '../jobs/lines';
import { PassingThread } from '../jobs/passing-thread';
import type { Settings } from '../settings';
import { afterAnswer, hasLeft } from './answer-end';
import type { BodyChecker } from './large-body.worker';
import { invalidFields, parseInput, ProblemError } from './problem';
import { readJson } from './read-json';

/** A body up to this size is parsed at once. */
const SMALL_BYTES = 1024;
/** A larger one is read in another thread. Limits take long to check, while calls must not wait. */
const READ_HERE_BYTES = { managing: 8 * 1024, deciding: 512 * 1024 };
/** Of one caller's bodies. More would only age in memory, where it costs each collection. */
const IN_HAND_BYTES = 64 * 1024;
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
/** After a body that held the thread for longer, its line rests. A decision takes several turns of it. */
const LONG_READ_MS = 20;
const REST_PER_READ = 2;

export type LinedRequest = FastifyRequest & {
  /** A route that knows its caller before the body is read names the line to wait in. */
  line?: string;
  /** Of a body that waited. */
  bodyBytes?: number;
};

export function bytesOf({ bodyBytes, headers }: LinedRequest): number {
  return bodyBytes ?? Number(headers['content-length'] ?? 0);
}

class UnparsedBody {
  constructor(readonly bytes: Buffer) {}
}

/** One that another thread has checked by its route's schema. */
class CheckedBody {
  constructor(readonly checked: Checked<unknown>) {}
}

/** Parses a request's body by its route's schema, or throws the 400 that names each bad field. */
export function parseBody<Schema extends z.ZodType>(
  schema: Schema,
  body: unknown,
): z.output<Schema> {
  if (!(body instanceof CheckedBody)) return parseInput(schema, body ?? {});
  if (body.checked.errors) throw invalidFields(body.checked.errors);
  return body.checked.data as z.output<Schema>;
}

/**
 * Takes JSON only. An empty body is no body, as clients send one on a bare POST or DELETE. A large
 * one waits unparsed, behind its caller's others.
 */
export function parseJsonBodies(fastify: FastifyInstance, settings: Settings): void {
  const lines = new Lines(IN_HAND_BYTES);
  const file = settings.asset('large-body.worker.mjs');
  const threads = {
    managing: new PassingThread<BodyChecker>(file),
    deciding: new PassingThread<BodyChecker>(file),
  };
  fastify.addHook('onClose', () => Promise.all([threads.managing.stop(), threads.deciding.stop()]));

  /** Undefined if it is to be read here. A file to apply is checked a piece at a time. */
  function checkApart(route: Route | undefined, bytes: Buffer): Promise<CheckedBody> | undefined {
    const kind = route?.access === 'decide' ? 'deciding' : 'managing';
    if (!route?.body || route === routes.apply || bytes.length <= READ_HERE_BYTES[kind]) return;
    const { method, path } = route;
    return threads[kind].use(
      async (remote) => new CheckedBody(await remote.check({ method, path }, bytes)),
    );
  }

  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    (_request, bytes: Buffer, done) => {
      if (bytes.length === 0) return done(null, undefined);
      if (bytes.length > SMALL_BYTES) return done(null, new UnparsedBody(bytes));
      const { data, errors } = readJson(bytes);
      done(errors ? invalidFields(errors) : null, data);
    },
  );

  fastify.addHook('preValidation', (request: LinedRequest, reply, done) => {
    const { body, headers } = request;
    if (!(body instanceof UnparsedBody)) return done();
    if (hasLeft(reply)) return void reply.hijack();
    const line = request.line ?? `unknown ${headers.authorization ?? headers.cookie}`;
    if (lines.waitingSize(line) > MAX_WAITING_BYTES) {
      return done(new ProblemError('unavailable', 'Too many of your requests are waiting.'));
    }
    request.bodyBytes = body.bytes.length;
    const proceed = (value: unknown): void => {
      request.body = value;
      done();
    };

    /** What the line waits for besides the answer. */
    let pending: Promise<unknown> | undefined;
    const read = (): void => {
      if (hasLeft(reply)) return void reply.hijack();
      const checking = checkApart(request.routeOptions.config.route, body.bytes);
      if (checking) return void (pending = checking.then(proceed, done));
      const startedAt = performance.now();
      const { data, errors } = readJson(body.bytes);
      if (errors) done(invalidFields(errors));
      else proceed(data);
      const readMs = performance.now() - startedAt;
      if (readMs > LONG_READ_MS) pending = sleep(REST_PER_READ * readMs);
    };
    // A caller that closes many connections has then been heard on all, and is not decided for nothing.
    let hasWaited = false;
    const start = (): void => void (hasWaited ? setImmediate(read) : read());
    const leave = lines.enter(line, body.bytes.length, start);
    afterAnswer(reply, () => (pending ? void pending.finally(leave) : leave()));
    hasWaited = true;
  });
}
