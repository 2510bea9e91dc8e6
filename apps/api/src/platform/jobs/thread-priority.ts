// On a busy machine, a process's share of the cores should go to the thread that decides.
// Only on Linux does a thread have a priority of its own.
import { readdirSync } from 'node:fs';
import { setPriority } from 'node:os';

/** Against the deciding thread, the ledger's weighs a third and the others a tenth. */
const NICENESS = { ledger: 5, background: 10 };

/** Of this thread, unless another is named. */
export function lowerPriority(kind: keyof typeof NICENESS, threadId = 0): void {
  try {
    if (process.platform === 'linux') setPriority(threadId, NICENESS[kind]);
  } catch {
    // It runs at a lower one already, or has ended.
  }
}

/** Of those that Node has started beside the main one, to compile and to collect garbage. */
export function lowerHelperThreads(): void {
  if (process.platform !== 'linux') return;
  for (const threadId of readdirSync('/proc/self/task').map(Number)) {
    if (threadId !== process.pid) lowerPriority('background', threadId);
  }
}
