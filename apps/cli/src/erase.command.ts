import type { Command } from 'commander';
import { JSON_OPTION, labels, remote, TENANT_OPTION } from './arguments';
import { connect, type Connection, idOf } from './connection';
import { pairs, printJson } from './output';

interface Options extends Connection {
  tenant: string;
  label: Record<string, string>;
  json?: boolean;
}

export function addEraseCommand(program: Command): void {
  remote(program, 'erase', "Replace an end user's label by a token everywhere, for good", [
    'erase --tenant cus_81 --label user=u_81',
  ])
    .requiredOption(...TENANT_OPTION)
    .requiredOption('--label <name=value>', 'the value to erase; repeat it for more', labels)
    .option(...JSON_OPTION)
    .action(async (options: Options) => {
      const weir = connect(options);
      const id = (await idOf(weir, 'tenant', options.tenant))!;
      const erased = await weir.tenants.erase(id, { labels: options.label });
      if (options.json) printJson(erased);
      else console.log(`Erased. Reports now show ${pairs(erased.labels)}.`);
    });
}
