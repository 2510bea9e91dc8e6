import type { Grant } from '@weir/sdk';
import { type Command, InvalidArgumentError } from 'commander';
import { count, JSON_OPTION, KEY_OPTION, labels, remote, TENANT_OPTION, time } from './arguments';
import { type Connection, ownerOf } from './connection';
import { collect, type Columns, pageSizeFor, pairs, printJson, printTable, utc } from './output';

interface Options extends Connection {
  key?: string;
  tenant?: string;
  json?: boolean;
}

interface AddOptions extends Options {
  amount: number;
  idempotencyKey: string;
  label?: Record<string, string>;
  expiresAt?: string;
  reason?: string;
}

const COLUMNS: Columns<Grant> = {
  id: (grant) => grant.id,
  budget: (grant) => grant.limitName,
  for: (grant) => pairs(grant.labels) || null,
  amount: (grant) => grant.amount,
  remaining: (grant) => grant.remaining,
  voided: (grant) => grant.voided,
  expires: (grant) => utc(grant.expiresAt ?? null),
  granted: (grant) => utc(grant.createdAt),
  reason: (grant) => grant.reason,
};

function amount(given: string): number {
  if (/^-?[1-9]\d{0,14}$/.test(given)) return Number(given);
  throw new InvalidArgumentError('It must be a whole number, and not 0.');
}

export function addGrantCommands(program: Command): void {
  const grants = program.command('grants').description('List, make and void grants of credit');
  const add = (name: string, summary: string, example: string): Command =>
    remote(grants, name, summary, [`grants ${name} ${example}`])
      .option(...KEY_OPTION)
      .option(...TENANT_OPTION)
      .option(...JSON_OPTION);

  add('list', "List a key's or tenant's grants, newest first", '--tenant cus_81')
    .option('--max <count>', 'stop after this many', count)
    .action(async (options: Options & { max?: number }) => {
      const [owners, id] = await ownerOf(options);
      const list = owners.grants(id, { pageSize: pageSizeFor(options.max) });
      const items = await collect(list, options.max);
      if (options.json) printJson(items);
      else printTable(items, COLUMNS, 'There are no grants.');
    });

  add(
    'add',
    "Add to a budget, or take from it, and print the grant's id",
    "credit --tenant cus_81 --amount 5000 --idempotency-key ticket-7 --reason 'For the outage'",
  )
    .argument('<budget>', 'its name')
    .requiredOption('--amount <amount>', 'negative to take away', amount)
    .requiredOption('--idempotency-key <text>', 'the grant is made once, however often it is sent')
    .option('--label <name=value>', 'for a budget with per; repeat it for more', labels)
    .option('--expires-at <time>', 'when what is unspent of it goes', time)
    .option('--reason <text>')
    .action(async (limitName: string, options: AddOptions) => {
      const { amount, idempotencyKey, label: labels, expiresAt, reason } = options;
      const [owners, id] = await ownerOf(options);
      const grant = { limitName, amount, idempotencyKey, labels, expiresAt, reason };
      const answer = await owners.grant(id, grant);
      if (options.json) printJson(answer);
      else console.log(answer.grantId);
    });

  add('void', 'Take back what is left of a grant', 'grant_… --tenant cus_81')
    .argument('<grant>', 'its id')
    .action(async (grantId: string, options: Options) => {
      const [owners, id] = await ownerOf(options);
      const answer = await owners.voidGrant(id, grantId);
      if (options.json) printJson(answer);
      else console.log(`Took back ${answer.voided}.`);
    });
}
