import { once } from 'node:events';
import net from 'node:net';

/** `drop` loses the bytes and keeps the connection; `cut` loses both. */
export type Verdict = 'pass' | 'drop' | 'cut';
type Filter = (bytes: Buffer, connection: { noted?: boolean }) => Verdict;

export type TcpProxy = Awaited<ReturnType<typeof startProxy>>;

/** A loopback proxy to a loopback port, whose traffic a test can interfere with. */
export async function startProxy(targetPort: number) {
  const sockets = new Set<net.Socket>();
  const pass: Filter = () => 'pass';

  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ host: '127.0.0.1', port: proxy.targetPort, noDelay: true });
    const connection = {};
    const cut = () => [client, upstream].forEach((socket) => socket.destroy());
    const relay = (from: net.Socket, to: net.Socket, filter: () => Filter) => {
      sockets.add(from);
      from.on('error', cut);
      from.on('close', () => {
        sockets.delete(from);
        to.end();
      });
      from.on('data', (bytes) => {
        const verdict = filter()(bytes, connection);
        if (verdict === 'pass') to.write(bytes);
        if (verdict === 'cut') cut();
      });
    };
    relay(client, upstream, () => proxy.onRequest);
    relay(upstream, client, () => proxy.onReply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy = {
    port: (server.address() as net.AddressInfo).port,
    targetPort,
    onRequest: pass,
    onReply: pass,
    /** The same URL, through this proxy. */
    urlFor(url: string) {
      return Object.assign(new URL(url), { port: proxy.port }).href;
    },
    cutConnections: () => sockets.forEach((socket) => socket.destroy()),
    /** Stops interfering. Connections that may have lost bytes are cut, as they are out of step. */
    heal() {
      proxy.onRequest = proxy.onReply = pass;
      proxy.cutConnections();
    },
    close() {
      proxy.cutConnections();
      server.close();
    },
  };
  return proxy;
}
