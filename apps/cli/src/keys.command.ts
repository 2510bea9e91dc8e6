import type { IssuedKey, Key } from '@weir/sdk';
import { type Command, Option } from 'commander';
import {
  count,
  durationMs,
  JSON_OPTION,
  keyId,
  labels,
  PLAN_OPTION,
  remote,
  repeated,
  TENANT_OPTION,
  time,
} from './arguments';
import { connect, type Connection, idOf } from './connection';
import { collect, type Columns, note, pageSizeFor, printJson, printTable, utc } from './output';

interface Options extends Connection {
  json?: boolean;
  tenant?: string;
  plan?: string;
  externalId?: string;
}

/** The API counts a key that has expired as `active`. */
type Status = Key['status'] | 'expired';

function statusOf({ status, expiresAt }: Key): Status {
  const hasExpired = expiresAt !== null && Date.parse(expiresAt) <= Date.now();
  return status === 'active' && hasExpired ? 'expired' : status;
}

const COLUMNS: Columns<Key> = {
  id: (key) => key.id,
  name: (key) => key.name,
  'external id': (key) => key.externalId,
  hint: (key) => key.hint,
  tenant: (key) => key.tenantName,
  plan: (key) => key.planName,
  status: statusOf,
  expires: (key) => utc(key.expiresAt),
};

function printIssued(key: IssuedKey, { json }: Options, sentence: string): void {
  if (json) return printJson(key);
  note(`${sentence} Its secret is shown only now:`);
  console.log(key.secret);
}

function addCreate(keys: Command): void {
  remote(keys, 'create', 'Create a key, and print its secret', [
    'keys create Production --tenant search-team --plan pro --scope search',
    'keys create Trial --tenant search-team --expires-at 2027-03-01 --json',
  ])
    .argument('<name>')
    .option(...TENANT_OPTION)
    .option(...PLAN_OPTION)
    .option('--scope <scope>', 'a scope; repeat it for more', repeated)
    .option('--label <name=value>', 'a label of all its calls; repeat it for more', labels)
    .option('--expires-at <time>', 'a date in UTC, or an ISO 8601 time', time)
    .option('--external-id <id>', 'your own id for it; a second key with it is refused')
    .option(...JSON_OPTION)
    .action(
      async (
        name: string,
        options: Options & { scope?: string[]; label?: Record<string, string>; expiresAt?: string },
      ) => {
        const weir = connect(options);
        const key = await weir.keys.create({
          name,
          tenantId: await idOf(weir, 'tenant', options.tenant),
          planId: await idOf(weir, 'plan', options.plan),
          scopes: options.scope,
          labels: options.label,
          expiresAt: options.expiresAt,
          externalId: options.externalId,
        });
        printIssued(key, options, `Created ${key.id} for ${key.tenantName}.`);
      },
    );
}

function addList(keys: Command): void {
  remote(keys, 'list', 'List keys, newest first', [
    'keys list --tenant search-team --status active',
  ])
    .option(...TENANT_OPTION)
    .option(...PLAN_OPTION)
    .addOption(
      new Option('--status <status>').choices(['active', 'expired', 'disabled', 'revoked']),
    )
    .option('--external-id <id>', 'only the keys that have it')
    .option('--search <text>', 'part of a name, id or hint')
    .option('--max <count>', 'stop after this many', count)
    .option(...JSON_OPTION)
    .action(async (options: Options & { status?: Status; search?: string; max?: number }) => {
      const weir = connect(options);
      const { status, max } = options;
      const list = weir.keys.list({
        tenantId: await idOf(weir, 'tenant', options.tenant),
        planId: await idOf(weir, 'plan', options.plan),
        status: status === 'expired' ? 'active' : status,
        expired: status === 'active' || status === 'expired' ? status === 'expired' : undefined,
        externalId: options.externalId,
        q: options.search,
        pageSize: pageSizeFor(max),
      });
      const items = await collect(list, max);
      if (options.json) printJson(items);
      else printTable(items, COLUMNS, 'No key matches.');
    });
}

function addRotate(keys: Command): void {
  remote(keys, 'rotate', 'Give a key a new secret, and print it', ['keys rotate key_… --grace 7d'])
    .argument('<id>', "the key's id", keyId)
    .option(
      '--grace <duration>',
      'how long the old secret works on; by default not at all',
      durationMs,
    )
    .option(...JSON_OPTION)
    .action(async (id: string, options: Options & { grace?: number }) => {
      const key = await connect(options).keys.rotate(id, { graceMs: options.grace });
      const end = utc(key.previousSecretExpiresAt);
      const old = end ? `works until ${end}` : 'no longer works';
      printIssued(key, options, `Rotated ${key.name}, whose old secret ${old}.`);
    });
}

function addRevoke(keys: Command): void {
  remote(keys, 'revoke', 'Revoke a key for good', ['keys revoke key_…'])
    .argument('<id>', "the key's id", keyId)
    .option(...JSON_OPTION)
    .action(async (id: string, options: Options) => {
      const key = await connect(options).keys.revoke(id);
      if (options.json) printJson(key);
      else note(`Revoked ${key.name} (${key.hint}) of ${key.tenantName}.`);
    });
}

export function addKeyCommands(program: Command): void {
  const keys = program.command('keys').description('Create, list, rotate and revoke keys');
  for (const add of [addCreate, addList, addRotate, addRevoke]) add(keys);
}
