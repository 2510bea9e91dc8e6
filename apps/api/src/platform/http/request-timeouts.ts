import { routes } from '@weir/contracts';
import { type ServerOptions, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { Settings } from '../settings';

/** An import is large, and the gate leaves a client's body unread for as long as it queues. */
const SLOW_PATHS = [routes.importKeys.path, '/v1/gate'];
const SLOW_FACTOR = 20;

const REFUSALS: Record<string, [status: number, message: string]> = {
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The request took too long to arrive'],
  HPE_HEADER_OVERFLOW: [431, 'Exceeded maximum allowed HTTP header size'],
};

interface RequestTimeouts {
  requestTimeout: number;
  http: ServerOptions;
  clientErrorHandler(error: NodeJS.ErrnoException, socket: Socket): void;
}

/** The response that a connection is working on, from when its request's headers have come. */
export function responseOn(socket: Socket): ServerResponse | undefined {
  return (socket as { _httpMessage?: ServerResponse | null })._httpMessage ?? undefined;
}

function refuse({ code = '' }: NodeJS.ErrnoException, socket: Socket): void {
  const [statusCode, message] = REFUSALS[code] ?? [400, 'Client Error'];
  const error = STATUS_CODES[statusCode];
  const body = JSON.stringify({ error, message, statusCode });
  const headers = `Content-Length: ${body.length}\r\nContent-Type: application/json`;
  if (socket.writable && !responseOn(socket)?.headersSent) {
    socket.write(`HTTP/1.1 ${statusCode} ${error}\r\n${headers}\r\n\r\n${body}`);
  }
  socket.destroy();
}

/** Fastify's options for closing a connection whose request does not arrive whole in time. */
export function requestTimeouts({ env }: Settings): RequestTimeouts {
  const requestTimeout = env.WEIR_REQUEST_TIMEOUT_MS;
  return {
    requestTimeout,
    http: { requestTimeout, connectionsCheckingInterval: Math.min(1000, requestTimeout) },
    clientErrorHandler(error: NodeJS.ErrnoException, socket: Socket): void {
      const request = responseOn(socket)?.req;
      const slow = request && SLOW_PATHS.includes(request.url!.split('?')[0]!);
      if (!slow || error.code !== 'ERR_HTTP_REQUEST_TIMEOUT') return refuse(error, socket);
      const lastCall = (): void => void (request.complete || refuse(error, socket));
      setTimeout(lastCall, (SLOW_FACTOR - 1) * requestTimeout).unref();
    },
  };
}
