import { Redis } from 'ioredis';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { freePort } from './child';
import { findProgram } from './programs.mjs';
import { type RedisServer, startRedis } from './redis-server';
import { until } from './until';

const PASSWORD = 'p@ss/word';
const SENTINEL_PASSWORD = 'sentinel-password';
const SLOTS = 16_384;

/** Servers that speak only TLS, with a certificate made for them, and that want a password. */
function secureServers() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-tls-'));
  const [cert, key] = [path.join(dir, 'cert.pem'), path.join(dir, 'key.pem')];
  const identity = ['-subj', '/CN=weir-test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  const args = ['req', '-x509', ...newKey, ...identity, '-keyout', key, '-out', cert];
  execFileSync(findProgram('openssl'), args, { stdio: 'ignore' });

  const servers: RedisServer[] = [];
  return {
    async start(lines: string[], password = PASSWORD, args: string[] = []) {
      const tls = [
        `tls-cert-file ${cert}`,
        `tls-key-file ${key}`,
        `tls-ca-cert-file ${cert}`,
        'tls-auth-clients no',
        'tls-replication yes',
      ];
      const server = await startRedis(
        (port) => ['port 0', `tls-port ${port}`, ...tls, `requirepass ${password}`, ...lines],
        args,
      );
      servers.push(server);
      /** Sends one command, on a connection of its own. */
      const send = async (command: string, ...args: (string | number)[]) => {
        const client = new Redis({
          host: '127.0.0.1',
          port: server.port,
          password,
          tls: { ca: fs.readFileSync(cert) },
          enableReadyCheck: false,
        });
        return client.call(command, ...args).finally(() => client.disconnect());
      };
      return { ...server, send };
    },
    settingsFor: (mode: string, nodes: { port: number }[]) => ({
      WEIR_REDIS_MODE: mode,
      REDIS_URL: nodes
        .map(({ port }) => `rediss://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`)
        .join(),
      NODE_EXTRA_CA_CERTS: cert,
    }),
    async destroy() {
      await Promise.all(servers.map((server) => server.destroy()));
      fs.rmSync(dir, { recursive: true });
    },
  };
}

const REPLICATION = [`masterauth ${PASSWORD}`, 'repl-diskless-sync-delay 0'];

function synced(replica: { send(command: string, section: string): Promise<unknown> }) {
  return until(async () =>
    String(await replica.send('info', 'replication')).includes('master_link_status:up'),
  );
}

/** Three primaries, and a replica of the first. */
export async function startCluster() {
  const secure = secureServers();
  const nodes = [];
  for (let count = 0; count < 4; count++) {
    const busPort = await freePort();
    const cluster = [
      'cluster-enabled yes',
      'tls-cluster yes',
      `cluster-port ${busPort}`,
      'cluster-node-timeout 1500',
    ];
    const node = await secure.start([...cluster, ...REPLICATION]);
    await node.send('cluster', 'set-config-epoch', count + 1);
    nodes.push({ ...node, busPort, id: await node.send('cluster', 'myid') });
  }
  const [primaries, replica] = [nodes.slice(0, 3), nodes[3]];
  for (const [index, node] of primaries.entries()) {
    const [first, end] = [index, index + 1].map((part) => Math.floor((SLOTS * part) / 3));
    await node.send('cluster', 'addslotsrange', first, end - 1);
    for (const other of nodes.slice(index + 1))
      await node.send('cluster', 'meet', '127.0.0.1', other.port, other.busPort);
  }
  await until(() => replica.send('cluster', 'replicate', primaries[0].id));
  await synced(replica);
  for (const node of nodes) {
    await until(
      async () =>
        /cluster_state:ok/.test(await node.send('cluster', 'info')) &&
        /slave/.test(await node.send('cluster', 'nodes')),
    );
  }

  /** Moves a key's slot, one key at a time, as a resharding does. */
  async function moveSlotOf(key: string, from, to) {
    const slot = await from.send('cluster', 'keyslot', key);
    await to.send('cluster', 'setslot', slot, 'importing', from.id);
    await from.send('cluster', 'setslot', slot, 'migrating', to.id);
    for (const moved of await from.send('cluster', 'getkeysinslot', slot, 1000)) {
      await from.send('migrate', '127.0.0.1', to.port, moved, 0, 5000, 'auth', PASSWORD);
    }
    for (const node of new Set([to, from, ...primaries]))
      await node.send('cluster', 'setslot', slot, 'node', to.id);
  }

  return {
    primaries,
    replica,
    moveSlotOf,
    settings: secure.settingsFor('cluster', primaries),
    destroy: secure.destroy,
  };
}

/** A primary, a replica and one sentinel. */
export async function startSentinel() {
  const secure = secureServers();
  const primary = await secure.start(REPLICATION);
  const replica = await secure.start([...REPLICATION, `replicaof 127.0.0.1 ${primary.port}`]);
  await synced(replica);
  const watch = [
    `monitor quotas 127.0.0.1 ${primary.port} 1`,
    `auth-pass quotas ${PASSWORD}`,
    'down-after-milliseconds quotas 1500',
    'failover-timeout quotas 3000',
  ];
  const sentinel = await secure.start(
    watch.map((line) => `sentinel ${line}`),
    SENTINEL_PASSWORD,
    ['--sentinel'],
  );
  await until(async () =>
    (await sentinel.send('sentinel', 'replicas', 'quotas')).flat().includes('ok'),
  );

  const settings = {
    ...secure.settingsFor('sentinel', [sentinel]),
    WEIR_REDIS_SENTINEL_NAME: 'quotas',
    WEIR_REDIS_SENTINEL_PASSWORD: SENTINEL_PASSWORD,
  };
  return { primary, replica, settings, destroy: secure.destroy };
}
