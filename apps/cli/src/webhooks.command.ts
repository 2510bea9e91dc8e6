import type { Webhook } from '@weir/sdk';
import type { Command } from 'commander';
import { durationMs, JSON_OPTION, remote, TENANT_OPTION } from './arguments';
import { connect, type Connection, idOf } from './connection';
import { collect, type Columns, note, printJson, printTable, utc } from './output';

interface Options extends Connection {
  json?: boolean;
}

const COLUMNS: Columns<Webhook> = {
  id: (webhook) => webhook.id,
  'external id': (webhook) => webhook.externalId,
  url: (webhook) => webhook.url,
  tenant: (webhook) => webhook.tenantName,
  status: (webhook) => webhook.status,
};

function addList(webhooks: Command): void {
  remote(webhooks, 'list', 'List webhooks, newest first', ['webhooks list --tenant search-team'])
    .option(...TENANT_OPTION)
    .option(...JSON_OPTION)
    .action(async (options: Options & { tenant?: string }) => {
      const weir = connect(options);
      const tenantId = await idOf(weir, 'tenant', options.tenant);
      const items = await collect(weir.webhooks.list({ tenantId }), undefined);
      if (options.json) printJson(items);
      else printTable(items, COLUMNS, 'No webhook matches.');
    });
}

function addRotate(webhooks: Command): void {
  remote(webhooks, 'rotate', 'Give a webhook a new signing secret, and print it', [
    'webhooks rotate hook_… --grace 7d',
  ])
    .argument('<id>', "the webhook's id")
    .option('--grace <duration>', 'how long the old secret signs too; by default a day', durationMs)
    .option(...JSON_OPTION)
    .action(async (id: string, options: Options & { grace?: number }) => {
      const webhook = await connect(options).webhooks.rotate(id, { graceMs: options.grace });
      if (options.json) return printJson(webhook);
      const end = webhook.previousSecretExpiresAt;
      const old = end ? `signs too until ${utc(end)}` : 'no longer signs';
      note(`Rotated ${webhook.id}, whose old secret ${old}. The new one is shown only now:`);
      console.log(webhook.secret);
    });
}

export function addWebhookCommands(program: Command): void {
  const webhooks = program.command('webhooks').description('List webhooks, and rotate secrets');
  for (const add of [addList, addRotate]) add(webhooks);
}
