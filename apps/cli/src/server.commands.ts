import type { Command } from 'commander';

/** What `apps/api/src/main.ts` exports. Each ends the process. */
interface Server {
  serve(options: { demo?: boolean }): Promise<never>;
  resetPassword(email: string): Promise<never>;
  move(from: string): Promise<never>;
}

const SETTINGS_HELP = `
Settings come from the environment:
  HOST, PORT               Where to listen (127.0.0.1, 8080)
  DATABASE_URL, REDIS_URL  Both for Postgres and Redis, neither for the embedded stores
  WEIR_DATA_DIR            The embedded stores' folder (.weir)
  WEIR_ADMIN_TOKEN         A platform admin's access token, 32 characters or more

The rest are in docs/settings.md.`;

const RESET_HELP = `
Run it with the settings of weir serve. With the embedded stores, stop Weir first, and start it
again to use the link.`;

const MOVE_HELP = `
Stop Weir, and run it with the DATABASE_URL and REDIS_URL of empty stores. The folder is kept.
If it is cut short, run it again.

Example:
  DATABASE_URL=postgres://… REDIS_URL=redis://… weir move --from .weir`;

/** The server is a bundle of its own, which no other command waits for. */
function loadServer(): Promise<Server> {
  return import(new URL('server.mjs', import.meta.url).href);
}

/** The commands that open the stores themselves. */
export function addServerCommands(program: Command): void {
  program
    .command('serve')
    .description('Run the API and the dashboard')
    .option('--demo', 'add sample tenants, plans, keys and calls, in a data folder of their own')
    .addHelpText('after', SETTINGS_HELP)
    .action(async (options: { demo?: boolean }) => (await loadServer()).serve(options));

  program
    .command('reset-password')
    .description("Print a one-time link that sets an operator's password")
    .argument('<email>')
    .addHelpText('after', RESET_HELP)
    .action(async (email: string) => (await loadServer()).resetPassword(email));

  program
    .command('move')
    .description('Copy an embedded data folder into Postgres and Redis')
    .requiredOption('--from <folder>', 'the data folder')
    .addHelpText('after', MOVE_HELP)
    .action(async ({ from }: { from: string }) => (await loadServer()).move(from));
}
