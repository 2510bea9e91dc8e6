import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import lockfile from 'proper-lockfile';

/** A killed process's lock goes stale after this long, and start-up waits that out. */
const STALE_LOCK_MS = 4000;
const LOCK_RETRY_MS = 250;
const LOCK_RETRIES = STALE_LOCK_MS / LOCK_RETRY_MS + 6;

const IN_USE = 'another Weir process is using it';

/** The kernel takes a connection for a process that is paused, and refuses it for one that is dead. */
function isListening(socketPath: string): Promise<boolean> {
  const socket = net.connect(socketPath);
  return once(socket, 'connect')
    .then(() => true)
    .catch((error: NodeJS.ErrnoException) => error.code === 'EAGAIN')
    .finally(() => socket.destroy());
}

/**
 * Takes a folder for this process, and answers how to give it back. The lock file goes stale
 * while its holder is paused, so the holder also listens on a socket in the folder.
 * `shortPath` leads to the folder, as a socket's path is cut at about 100 bytes.
 */
export async function lockFolder(
  dir: string,
  shortPath: string,
  onLost: () => void,
): Promise<() => Promise<void>> {
  const socketPath = path.join(shortPath, 'owner.sock');
  const lock = async (): Promise<() => Promise<void>> => {
    for (let retries = LOCK_RETRIES; ; retries--) {
      // The lock of a process that is alive is left alone, however stale.
      const held = await isListening(socketPath);
      try {
        const options = { stale: STALE_LOCK_MS, update: 1000, onCompromised: onLost };
        const lockfilePath = path.join(dir, 'lock');
        if (!held) return await lockfile.lock(dir, { ...options, lockfilePath });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      }
      if (retries === 0) throw new Error(IN_USE);
      await setTimeout(LOCK_RETRY_MS);
    }
  };
  const unlock = await lock();

  await fs.rm(socketPath, { force: true });
  const owner = net.createServer((socket) => socket.destroy()).unref();
  // A file system that cannot hold a socket leaves the lock file to do what it can.
  await once(owner.listen(socketPath), 'listening').catch(() => {});
  return async () => {
    owner.close();
    await unlock();
  };
}
