import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { MAX_IMPORT_BYTES, routes } from '@weir/contracts';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Authenticator } from '../../../access/authenticator.service';
import { authorize } from '../../../access/caller';
import { parseInput, ProblemError } from '../../../platform/http/problem';
import { ProblemFilter } from '../../../platform/http/problem.filter';
import type { KeyFile } from './key-file';
import { KeyImport } from './key-import.service';

const route = routes.importKeys;

/** Browsers on Windows call a .csv file application/vnd.ms-excel. */
const CSV_TYPES = [
  'text/csv',
  'text/tab-separated-values',
  'text/plain',
  'application/vnd.ms-excel',
];

function formatOf(request: FastifyRequest): KeyFile['format'] {
  const type = request.headers['content-type']?.split(';')[0]!.trim().toLowerCase() ?? '';
  if (type === 'application/json') return 'json';
  if (CSV_TYPES.includes(type)) return 'csv';
  throw new ProblemError(
    'unsupported_media_type',
    'Send Content-Type: text/csv or application/json.',
  );
}

function refuseBeyondLimit(size: number): void {
  if (size > MAX_IMPORT_BYTES) {
    throw new ProblemError('body_too_large', `The file must not exceed ${MAX_IMPORT_BYTES} bytes.`);
  }
}

/** Copies each chunk as it comes, as joining them at the end would hold the thread. */
async function fileOf({ raw, headers }: FastifyRequest): Promise<Uint8Array> {
  const room = Number(headers['content-length'] ?? MAX_IMPORT_BYTES);
  refuseBeyondLimit(room);
  const bytes = new Uint8Array(room);
  let size = 0;
  for await (const chunk of raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    refuseBeyondLimit(size + chunk.length);
    bytes.set(chunk, size);
    size += chunk.length;
  }
  return bytes.subarray(0, size);
}

/** A plain Fastify route, since Nest would read the large body before it knew the caller. */
@Injectable()
export class ImportRoute implements OnModuleInit {
  constructor(
    private readonly adapterHost: HttpAdapterHost,
    private readonly authenticator: Authenticator,
    private readonly problems: ProblemFilter,
    private readonly keyImport: KeyImport,
  ) {}

  onModuleInit(): void {
    this.adapterHost.httpAdapter.getInstance<FastifyInstance>().register(async (scope) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', (_request, _unread, done) => done(null));
      scope.setErrorHandler((error, request, reply) => this.problems.send(error, request, reply));
      scope.post(route.path, { config: { route } }, (request, reply) => this.serve(request, reply));
    });
  }

  private async serve(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const caller = await this.authenticator.authenticate(request);
    authorize(caller, route.access);
    const { value, obeyed } = await this.keyImport.import(
      caller,
      parseInput(route.query, request.query),
      async () => ({ format: formatOf(request), bytes: await fileOf(request) }),
    );
    return reply
      .status(obeyed ? 200 : 202)
      .header('cache-control', 'no-store')
      .send(value);
  }
}
