// What `weir` runs for the commands that open the stores. `apps/cli` parses their arguments.
import { moveFolder } from './cli/move/move.command';
import { printPasswordLink } from './cli/reset-password.command';
import { serveUntilStopped } from './cli/serve.command';
import { ShutdownError } from './cli/shutdown';
import { StartupError } from './platform/settings';

// Prisma queues a transaction's queries, which pg warns of; nobody running Weir can act on that.
process.noDeprecation = true;

/** Ends the process, which a store that does not answer would otherwise keep alive. */
async function exitAfter(work: Promise<void>): Promise<never> {
  try {
    await work;
    process.exit();
  } catch (error) {
    const isExplained = error instanceof StartupError || error instanceof ShutdownError;
    console.error(isExplained ? error.message : error);
    process.exit(1);
  }
}

export function serve(options: { demo?: boolean }): Promise<never> {
  return exitAfter(serveUntilStopped(options, import.meta.dirname));
}

export function resetPassword(email: string): Promise<never> {
  return exitAfter(printPasswordLink(email, import.meta.dirname));
}

export function move(from: string): Promise<never> {
  return exitAfter(moveFolder(from, import.meta.dirname));
}
