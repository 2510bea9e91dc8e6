// These load their work only when they are run, since it brings in the contracts and a parser.
import { type Command, InvalidArgumentError } from 'commander';
import { JSON_OPTION, PLAN_OPTION, remote, TENANT_OPTION } from './arguments';
import type { ApplyOptions } from './config/apply';
import type { ExportOptions } from './config/export';
import type { ImportOptions } from './import';
import type { ImportPricesOptions } from './prices/import-prices';

const IMPORT_STATUS = `
Exit status: 0 done, 1 the import was refused, 2 wrong arguments or an unreadable file,
3 Weir could not be reached, failed, or did not accept the token.`;

const LISTS = ['priceLists', 'plans', 'tenants', 'keys', 'webhooks'];

function lists(text: string): string[] {
  const names = text.split(',');
  if (names.every((name) => LISTS.includes(name))) return names;
  throw new InvalidArgumentError(`Give some of ${LISTS.join(', ')}, with commas between.`);
}

export function addFileCommands(program: Command): void {
  remote(program, 'apply', 'Make plans, tenants, keys and webhooks match a YAML or JSON file', [
    'apply -f weir.yaml --dry-run',
    'apply -f weir.yaml --prune --secrets-to secrets.jsonl',
    'apply -f weir.yaml --prune --check',
  ])
    .requiredOption('-f, --file <file>', 'the file, or - for standard input')
    .option('--dry-run', 'show the changes, and make none')
    .option(
      '--prune',
      'delete what a file of this name created, and this one no longer has; keys are disabled',
    )
    .option('--allow-dormant-credit', 'let it take budgets that have unspent credit out of force')
    .option('--secrets-to <file>', 'add new secrets to this file; else they need a terminal')
    .option('--check', 'as --dry-run, but exit 3 if there are changes')
    .option(...JSON_OPTION)
    .action(async (options: ApplyOptions) => (await import('./config/apply')).apply(options));

  remote(program, 'export', 'Print what Weir has as a file for apply, without secrets', [
    'export --name pricing > weir.yaml',
    'export --only plans,tenants',
  ])
    .option('--name <name>', "the file's name, which pruning goes by")
    .option('--only <lists>', `some of ${LISTS.join(', ')}`, lists)
    .option(...JSON_OPTION)
    .action(async (options: ExportOptions) =>
      (await import('./config/export')).exportConfig(options),
    );

  program
    .command('schema')
    .description("Print the JSON Schema of apply's file, for editors")
    .addHelpText('after', '\nExample:\n  weir schema > weir.schema.json')
    .action(async () => {
      process.stdout.write((await import('@weir/contracts')).configJsonSchema());
    });

  program
    .command('prices')
    .description('Make price lists')
    .command('import')
    .description("Print LiteLLM's price file as a price list for apply, and name what is left out")
    .argument('<file>', 'model_prices_and_context_window.json, or - for standard input')
    .option('--external-id <id>', 'what plans and tenants call the list', 'models')
    .addHelpText('after', '\nExample:\n  weir prices import model_prices.json > prices.yaml')
    .action(async (file: string, options: ImportPricesOptions) =>
      (await import('./prices/import-prices')).importPrices(file, options),
    );

  remote(program, 'import', 'Import existing keys from a CSV or JSON file: all rows or none', [
    'import keys.csv --tenant search-team --plan pro --dry-run',
  ])
    .argument('<file>')
    .option(...TENANT_OPTION)
    .option(...PLAN_OPTION)
    .option('--dry-run', 'check the file and count, changing nothing')
    .option(...JSON_OPTION)
    .addHelpText('after', IMPORT_STATUS)
    .action(async (file: string, options: ImportOptions) =>
      (await import('./import')).importKeys(file, options),
    );
}
