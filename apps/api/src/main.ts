// The commands that open the stores. `apps/cli` has the rest, and hands these over.
import { type Command, CommandFailure, UsageError } from './cli/command';
import { resetPasswordCommand } from './cli/reset-password.command';
import { serveCommand } from './cli/serve.command';
import { StartupError } from './platform/settings';

const COMMANDS = new Map<string, Command>([
  ['serve', serveCommand],
  ['reset-password', resetPasswordCommand],
]);

async function main([name = '', ...args]: string[]): Promise<void> {
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`There is no command "${name}".`);
  if (args.some((arg) => arg === '--help' || arg === '-h')) return console.log(command.usage);
  await command.run(args, import.meta.dirname);
}

// Prisma queues a transaction's queries, which pg warns of; nobody running Weir can act on that.
process.noDeprecation = true;

try {
  await main(process.argv.slice(2));
  process.exit();
} catch (error) {
  if (error instanceof CommandFailure) {
    console.error(error.message);
    process.exit(error.exitStatus);
  }
  const { message, code } = error as NodeJS.ErrnoException;
  const misused = error instanceof UsageError || code?.startsWith('ERR_PARSE_ARGS');
  if (misused) console.error(`${message}\nSee weir --help.`);
  else console.error(error instanceof StartupError ? message : error);
  process.exit(misused ? 2 : 1);
}
