#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../../package.json';
import { refuseRepeats } from './arguments';
import { addBalanceCommand } from './balance.command';
import { addCallsCommand } from './calls.command';
import { addEraseCommand } from './erase.command';
import { EXIT, failureOf } from './failure';
import { addFileCommands } from './file.commands';
import { addGrantCommands } from './grants.command';
import { addKeyCommands } from './keys.command';
import { note } from './output';
import { addRefusalsCommand } from './refusals.command';
import { addServerCommands } from './server.commands';
import { addStatementsCommand } from './statements.command';
import { addTenantCommands } from './tenants.command';
import { addUsageCommand } from './usage.command';
import { addWebhookCommands } from './webhooks.command';

const AFTER_HELP = `
Commands that call a running Weir use WEIR_URL and WEIR_TOKEN. Each has examples in its --help.

Exit status: 0 done, 1 refused, 2 wrong arguments or an unreadable file, 3 apply --check found
changes, 4 Weir could not be reached, failed, or did not accept the token.`;

function createProgram(): Command {
  const program = new Command('weir')
    .version(version, '-v, --version')
    .addHelpText('after', AFTER_HELP)
    .showHelpAfterError('See --help.')
    .exitOverride();
  addServerCommands(program);
  addKeyCommands(program);
  addTenantCommands(program);
  addWebhookCommands(program);
  addEraseCommand(program);
  addBalanceCommand(program);
  addGrantCommands(program);
  addUsageCommand(program);
  addRefusalsCommand(program);
  addCallsCommand(program);
  addStatementsCommand(program);
  addFileCommands(program);
  refuseRepeats(program);
  return program;
}

/** Sets the exit status without exiting, which would cut off what a pipe has not yet taken. */
async function run(argv: string[]): Promise<void> {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.misused;
      return;
    }
    const failure = failureOf(error);
    if (!failure) throw error;
    note(failure.message);
    process.exitCode = failure.exitStatus;
  }
}

await run(process.argv);
