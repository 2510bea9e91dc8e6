import type { Cluster, Redis } from 'ioredis';
import { hash } from 'node:crypto';
import decide from './lua/decide.lua';
import fence from './lua/fence.lua';
import openHolds from './lua/open-holds.lua';
import accounts from './lua/parts/accounts.lua';
import bucket from './lua/parts/bucket.lua';
import limits from './lua/parts/limits.lua';
import marker from './lua/parts/marker.lua';
import records from './lua/parts/records.lua';
import verbs from './lua/parts/verbs.lua';
import recover from './lua/recover.lua';
import status from './lua/status.lua';
import sweep from './lua/sweep.lua';
import trim from './lua/trim.lua';

interface Script {
  source: string;
  sha: string;
}

/** With a `#!lua` line, a script that may grow memory is refused whole when memory is full. */
function script(flags: string, ...parts: string[]): Script {
  const source = [`#!lua${flags && ` flags=${flags}`}`, marker, ...parts].join('\n');
  return { source, sha: hash('sha1', source) };
}

const state = [bucket, accounts, records];

const SCRIPTS = {
  decide: script('', ...state, limits, verbs, decide),
  fence: script('', ...state, fence),
  recover: script('', ...state, recover),
  sweep: script('allow-oom', ...state, sweep),
  trim: script('allow-oom', trim),
  status: script('no-writes', status),
  openHolds: script('no-writes', ...state, openHolds),
};

const FORMAT_VERSION = 1;
const KEY_NAMES = ['state', 'records', 'due', 'open-holds', 'journal'];

/** Runs the scripts on one shard's keys, which share a hash tag. */
export class ShardScripts {
  readonly journalKey: string;
  private readonly keys: string[];

  constructor(
    private readonly client: Redis | Cluster,
    namespace: string,
    shard: string,
    private readonly fixedNowMs: (() => number) | undefined,
  ) {
    this.keys = KEY_NAMES.map((name) => `weir:v${FORMAT_VERSION}:${namespace}:{${shard}}:${name}`);
    this.journalKey = this.keys.at(-1)!;
  }

  /** Strings come back as Buffers. */
  async run<Reply>(
    name: keyof typeof SCRIPTS,
    ...args: (string | number | Buffer)[]
  ): Promise<Reply> {
    const { sha, source } = SCRIPTS[name];
    const rest = [this.keys.length, ...this.keys, this.fixedNowMs?.() ?? '', ...args];
    try {
      return (await this.client.callBuffer('evalsha', [sha, ...rest])) as Reply;
    } catch (error) {
      if (!(error as Error).message.startsWith('NOSCRIPT')) throw error;
      return (await this.client.callBuffer('eval', [source, ...rest])) as Reply;
    }
  }
}
