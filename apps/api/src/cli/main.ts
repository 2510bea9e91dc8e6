#!/usr/bin/env node
import { version } from '../../../../package.json';
import { StartupError } from '../platform/settings';
import { type Command, CommandFailure, UsageError } from './command';
import { importCommand } from './import.command';
import { resetPasswordCommand } from './reset-password.command';
import { serveCommand } from './serve.command';

const COMMANDS = new Map<string, Command>([
  ['serve', serveCommand],
  ['import', importCommand],
  ['reset-password', resetPasswordCommand],
]);

const HELP = `Usage: weir COMMAND [OPTIONS]

${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(16)}${summary}`).join('\n')}

  --help          Show this, or a command's own options
  --version       Show the version

Exit status: 0 on success, 1 on failure, 2 for wrong arguments.`;

async function main([name = '', ...args]: string[]): Promise<void> {
  const command = COMMANDS.get(name);
  if (name === '--version' || name === '-v') return console.log(version);
  if ([name, ...args].some((arg) => arg === '--help' || arg === '-h') || name === 'help') {
    return console.log(command?.usage ?? HELP);
  }
  if (!command) throw new UsageError(name ? `There is no command "${name}".` : 'Name a command.');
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
