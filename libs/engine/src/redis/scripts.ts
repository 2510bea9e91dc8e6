import type { Cluster, Redis } from 'ioredis';
import { hash } from 'node:crypto';
import { keepSlotsFresh } from './connection';
import decide from './lua/decide.lua';
import fence from './lua/fence.lua';
import accounts from './lua/parts/accounts.lua';
import balances from './lua/parts/balances.lua';
import bucket from './lua/parts/bucket.lua';
import holds from './lua/parts/holds.lua';
import idempotency from './lua/parts/idempotency.lua';
import inPlay from './lua/parts/in-play.lua';
import marker from './lua/parts/marker.lua';
import records from './lua/parts/records.lua';
import room from './lua/parts/room.lua';
import verbs from './lua/parts/verbs.lua';
import weigh from './lua/parts/weigh.lua';
import ready from './lua/ready.lua';
import recover from './lua/recover.lua';
import repair from './lua/repair.lua';
import status from './lua/status.lua';
import sweepAccounts from './lua/sweep-accounts.lua';
import sweepRecords from './lua/sweep-records.lua';
import tallies from './lua/tallies.lua';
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

const state = [bucket, accounts, records, room, balances, holds, idempotency];

export const SCRIPTS = {
  decide: script('', ...state, inPlay, weigh, verbs, decide),
  fence: script('', ...state, fence),
  recover: script('', ...state, recover),
  repair: script('', ...state, repair),
  sweepRecords: script('allow-oom', ...state, sweepRecords),
  sweepAccounts: script('allow-oom', bucket, accounts, sweepAccounts),
  trim: script('allow-oom', trim),
  tallies: script('no-writes', bucket, accounts, tallies),
  ready: script('', ready),
  status: script('no-writes', status),
};

/** In the order of marker.lua's KEYS. */
const KEY_NAMES = [
  'state',
  'records',
  'due',
  'open-holds',
  'journal',
  'detached',
  'brief',
  'lasting',
];

/** Runs the scripts on one shard's keys, which share a hash tag. */
export class ShardScripts {
  readonly journalKey: string;
  private readonly keys: string[];

  constructor(
    private readonly client: Redis | Cluster,
    namespace: string,
    readonly shard: string,
    private readonly fixedNowMs: (() => number) | undefined,
  ) {
    this.keys = KEY_NAMES.map((name) => `weir:v1:${namespace}:{${shard}}:${name}`);
    this.journalKey = this.keys[KEY_NAMES.indexOf('journal')]!;
  }

  /** Strings come back as Buffers. */
  async run<Reply>(
    name: keyof typeof SCRIPTS,
    ...args: (string | number | Buffer)[]
  ): Promise<Reply> {
    keepSlotsFresh(this.client);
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
