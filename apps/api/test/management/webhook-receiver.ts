import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** An endpoint on loopback that answers `status`, and keeps what it was sent. */
export async function startReceiver() {
  const server = http.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const receiver = {
    port,
    url: `http://127.0.0.1:${port}/hook`,
    status: 204,
    headers: {} as http.OutgoingHttpHeaders,
    connections: 0,
    requests: [] as { headers: http.IncomingHttpHeaders; body: string }[],
    events: () => receiver.requests.map(({ body }) => JSON.parse(body)),
    stop: () => once(server.close(), 'close'),
  };
  server.on('connection', () => receiver.connections++);
  server.on('request', async (request, response) => {
    receiver.requests.push({ headers: request.headers, body: await text(request) });
    response.writeHead(receiver.status, { location: receiver.url, ...receiver.headers }).end();
  });
  return receiver;
}
