import { Cluster, type Redis } from 'ioredis';
import { connect, createClient, type RedisAddress } from './connection';
import checkScript from './lua/server-check.lua';
import { SINGLE_SHARD } from './shards';

/** Waiting cannot help: the server, or the way it is addressed, has to change. */
export class UnfitServer extends Error {}

/** Unlike on other unfit servers, Weir would work on this one, and count wrongly. */
export class EvictingServer extends UnfitServer {}

const TIMEOUT_MS = 300;
/** A client tries each node or sentinel in turn, and may be turned away by the first few. */
const PATIENCE_MS = 500;

/** Errors that will not pass, and what each means. */
const FAULTS: [RegExp, string][] = [
  [/sentinels are.*(WRONGPASS|NOAUTH)/, 'WEIR_REDIS_SENTINEL_PASSWORD is missing or wrong'],
  [/No such master/, 'its sentinels do not know WEIR_REDIS_SENTINEL_NAME'],
  [/WRONGPASS|invalid password/, 'its user or password is wrong'],
  [/NOAUTH/, 'it needs a password'],
  [/DB index|SELECT is not allowed/, 'it has no database of that number'],
  [/NOPERM.* keys?\b/, 'its user may not use the keys weir:*'],
  [/NOPERM.* run the '(.+?)' command/, 'its user may not run $1'],
  [/cluster support disabled/, 'it is not a cluster, so unset WEIR_REDIS_MODE'],
  [/^MOVED/, 'it is a cluster, so set WEIR_REDIS_MODE=cluster'],
  [/unknown command .sentinel/i, 'it is not a sentinel, so unset WEIR_REDIS_MODE'],
  [/unknown command .eval/i, 'it runs no scripts; for a sentinel, set WEIR_REDIS_MODE=sentinel'],
  [/DENIED Redis is running in protected mode/, 'it is in protected mode, and needs a password'],
  [/wrong version number|packet length too long/, 'it does not speak TLS, so use redis://'],
  [/(.*\bcertificate\b[^:]*)/, 'its certificate is refused ($1)'],
];

/** A server that gives one of these for a script may yet run it. */
const PASSING = /^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|MISCONF|OOM|ASK|ERR max number)/;

function faultIn(errors: Error[]): string | undefined {
  for (const [pattern, meaning] of FAULTS) {
    for (const { message } of errors) {
      const match = pattern.exec(message);
      if (match) return meaning.replace('$1', match[1] ?? '');
    }
  }
  return undefined;
}

function checkDatabaseNumber({ mode, urls }: RedisAddress): void {
  const database = new URL(urls[0]!).pathname.slice(1);
  if (!/^\d*$/.test(database)) throw new UnfitServer('its database must be a number');
  if (mode === 'cluster' && Number(database) !== 0) {
    throw new UnfitServer('a cluster has no database but 0');
  }
}

async function checkScripts(client: Redis | Cluster, namespace: string): Promise<void> {
  const key = `weir:v1:${namespace}:{${SINGLE_SHARD[0]}}:state`;
  const script = `#!lua flags=no-writes\n${checkScript}`;
  const answer = await client.eval(script, 1, key).catch((error: Error) => {
    if (error.name !== 'ReplyError' || PASSING.test(error.message) || faultIn([error])) throw error;
    const reason = error.message.split('\n')[0]!.trim();
    throw new UnfitServer(`it rejects Weir's scripts, which need Redis 7 or Valkey (${reason})`);
  });
  const [forbidden, denied] = answer as [string[], string[]];
  if (denied.length > 0) throw new UnfitServer(`its user may not run ${denied.join(', ')}`);
  if (forbidden.length > 0) {
    throw new UnfitServer(`it does not let scripts run ${forbidden.join(' or ')}`);
  }
}

/**
 * No key of Weir's has an expiry, so the `volatile-*` policies never take one. A server that forbids
 * INFO, or leaves the policy out of it, passes.
 */
async function checkEviction(client: Redis | Cluster): Promise<void> {
  const nodes = client instanceof Cluster ? client.nodes('master') : [client];
  const reports = await Promise.all(nodes.map((node) => node.info('memory').catch(() => '')));
  const policy = /^maxmemory_policy:(allkeys-\S+)/m.exec(reports.join('\n'))?.[1];
  if (policy) {
    throw new EvictingServer(
      `its maxmemory-policy is ${policy}, which drops balances, so set it to noeviction`,
    );
  }
}

/**
 * Tries a server on a connection of its own. Rejects with `UnfitServer` if Weir can never work on
 * it, and otherwise with the reason why it is away.
 */
export async function checkServer(address: RedisAddress, namespace: string): Promise<void> {
  checkDatabaseNumber(address);
  const client = createClient(address, TIMEOUT_MS);
  const errors: Error[] = [];
  const note = (error: Error & { lastNodeError?: Error }): void =>
    void errors.push(error.lastNodeError ?? error);
  client.on('error', note);
  if (client instanceof Cluster) client.on('node error', note);
  try {
    if (!(await connect(client, PATIENCE_MS))) throw errors[0] ?? new Error('no answer');
    await checkScripts(client, namespace);
    await checkEviction(client);
  } catch (error) {
    const fault = error instanceof UnfitServer ? undefined : faultIn([error as Error, ...errors]);
    throw fault ? new UnfitServer(fault) : error;
  } finally {
    client.disconnect();
  }
}
