import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { PROBLEM_TYPE, problemBody } from '../platform/http/problem.filter';
import type { Settings } from '../platform/settings';

function answer({ url }: http.IncomingMessage, response: http.ServerResponse, store: string): void {
  const path = url!.split('?')[0];
  response.setHeader('connection', 'close');
  if (path === '/healthz') {
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"status":"ok"}');
    return;
  }
  const detail =
    path === '/readyz'
      ? `Failing: ${store.toLowerCase()}.`
      : `Weir is waiting for ${store}. Try again shortly.`;
  const problem = problemBody(503, 'unavailable', detail, `req_${randomBytes(6).toString('hex')}`);
  response.writeHead(503, { 'content-type': PROBLEM_TYPE }).end(JSON.stringify(problem));
}

/** Holds Weir's port while a new process waits for a store: alive, but not ready. */
export class WaitingServer {
  store = 'Postgres';
  private readonly server = http.createServer((request, response) =>
    answer(request, response, this.store),
  );

  get address(): AddressInfo | null {
    return this.server.address() as AddressInfo | null;
  }

  async listen({ env }: Settings): Promise<void> {
    await once(this.server.listen(env.PORT, env.HOST), 'listening');
  }

  /** Frees the port at once. */
  close(): void {
    this.server.close();
  }
}
