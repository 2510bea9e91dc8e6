import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { tlsOptions } from './tls-options';

export interface RedisAddress {
  mode: 'standalone' | 'cluster' | 'sentinel';
  /** redis:// or rediss://. The first gives the user, password, database and TLS for all. */
  urls: string[];
  sentinelName?: string;
  sentinelPassword?: string;
}

const RECONNECT_MS = 50;
const CONNECT_TIMEOUT_MS = 3000;
const SLOTS_FRESH_MS = 1000;

function nodeOf({ hostname, port }: URL, defaultPort: number): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || defaultPort) };
}

/** After a refused SELECT, ioredis would carry on in database 0. */
function singleClient(options: RedisOptions): Redis {
  const client = new Redis(options);
  return client.on('error', ({ command }: Error & { command?: { name: string } }) => {
    if (command?.name === 'select') client.disconnect(true);
  });
}

/** A client that is not yet connected, and that fails at once while it is not. */
export function createClient(address: RedisAddress, timeoutMs: number): Redis | Cluster {
  const urls = address.urls.map((url) => new URL(url));
  const first = urls[0]!;
  const silenceMs = Math.max(1500, 10 * timeoutMs);
  const tls = first.protocol === 'rediss:' ? tlsOptions(nodeOf(first, 0).host) : undefined;
  const common = {
    username: decodeURIComponent(first.username) || undefined,
    password: decodeURIComponent(first.password) || undefined,
    tls,
    // An ACL that allowed CLIENT SETINFO could not be entered on Redis 7.0, which lacks it.
    disableClientInfo: true,
    // It would need INFO. A server that is still loading says so to every script.
    enableReadyCheck: false,
    connectTimeout: 1000,
    commandTimeout: silenceMs,
    socketTimeout: silenceMs,
    // With its defaults, ioredis sends a command again after a lost reply, and charges twice.
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  } satisfies RedisOptions;

  if (address.mode === 'cluster') {
    return new Cluster(
      urls.map((url) => nodeOf(url, 6379)),
      {
        lazyConnect: true,
        enableOfflineQueue: false,
        clusterRetryStrategy: () => RECONNECT_MS,
        retryDelayOnTryAgain: 10,
        retryDelayOnFailover: RECONNECT_MS,
        retryDelayOnClusterDown: RECONNECT_MS,
        maxRedirections: 4,
        // A certificate is for the name, so names are not turned into addresses first.
        dnsLookup: (hostname, done) => done(null, hostname),
        redisOptions: common,
      },
    );
  }

  const single: RedisOptions = {
    ...common,
    db: Number(first.pathname.slice(1)),
    lazyConnect: true,
    enableOfflineQueue: false,
    retryStrategy: () => RECONNECT_MS,
    reconnectOnError: (error) => error.message.includes('READONLY'),
  };
  if (address.mode === 'standalone') return singleClient({ ...single, ...nodeOf(first, 6379) });
  return singleClient({
    ...single,
    sentinels: urls.map((url) => nodeOf(url, 26_379)),
    name: address.sentinelName,
    sentinelPassword: address.sentinelPassword,
    sentinelRetryStrategy: () => RECONNECT_MS,
    sentinelCommandTimeout: 1000,
    failoverDetector: true,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelTLS: tls,
  });
}

/**
 * Starts to connect, and tells whether the client got ready: in three seconds, and within
 * `patienceMs` of its first failure. If not it keeps trying, until it is disconnected.
 */
export function connect(client: Redis | Cluster, patienceMs: number = 0): Promise<boolean> {
  client.on('error', () => {});
  client.connect().catch(() => {});
  return new Promise((resolve) => {
    const giveUpAfter = (ms: number): NodeJS.Timeout => setTimeout(resolve, ms, false).unref();
    giveUpAfter(CONNECT_TIMEOUT_MS);
    client.once('error', () => giveUpAfter(patienceMs));
    client.once('ready', () => resolve(true));
  });
}

const slotsReadAt = new WeakMap<Cluster, number>();

/**
 * A primary that has died cannot redirect to its successor, so a cluster in use is asked for its
 * slots every second. ioredis's own timer would open a connection for that when idle too.
 */
export function keepSlotsFresh(client: Redis | Cluster): void {
  if (!(client instanceof Cluster) || client.status !== 'ready') return;
  const now = performance.now();
  if (now - (slotsReadAt.get(client) ?? 0) < SLOTS_FRESH_MS) return;
  slotsReadAt.set(client, now);
  client.refreshSlotsCache();
}
