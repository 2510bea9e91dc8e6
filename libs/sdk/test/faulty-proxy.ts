import { compact } from '@weir/http';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * `drop` passes a request on and cuts the connection before the answer. `stall` never answers.
 * `undecided` and `badGateway` answer as a Weir without Redis and a broken load balancer do.
 * A promise delays the request until it resolves.
 */
type Fault = 'drop' | 'stall' | 'undecided' | 'badGateway' | Promise<unknown>;

const UNDECIDED = { allowed: false, code: 'unavailable', retryAfterMs: null, limits: [] };

/** Stands between the SDK and a real Weir, recording requests and failing the next ones on demand. */
export async function startFaultyProxy(target: string) {
  const proxy = { url: '', requests: [], faults: [] as (Fault | undefined)[], stop };
  const server = http.createServer(async (request, response) => {
    const { method, url } = request;
    const sent = await text(request);
    const body = sent.startsWith('{') ? JSON.parse(sent) : undefined;
    const seen = { method, url, body, isClosed: false };
    proxy.requests.push(seen);
    request.socket.setMaxListeners(0).once('close', () => (seen.isClosed = true));
    const fault = await proxy.faults.shift();
    if (fault === 'stall') return;
    if (fault === 'badGateway') return response.writeHead(502).end('<h1>Bad Gateway</h1>');
    if (fault === 'undecided') {
      const size = body.counts?.reduce((a, b) => a + b) ?? (body.checks ?? body.calls).length;
      const answer = compact(Array(size).fill(UNDECIDED));
      response.writeHead(200, { 'content-type': 'application/json' });
      return response.end(JSON.stringify(answer));
    }
    const onward = http.request(target + url, { method, headers: request.headers }, (answer) => {
      if (fault === 'drop') answer.resume().once('end', () => response.destroy());
      else answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    onward.on('error', () => response.destroy()).end(sent);
  });
  function stop() {
    server.close().closeAllConnections();
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}
