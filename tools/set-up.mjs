import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { root, runProgram } from './run-program.mjs';

/** Installs the packages, unless those of this lockfile are already there. */
export function install() {
  const stamp = path.join(root, 'node_modules/.weir-lockfile');
  const lockfile = fs.readFileSync(path.join(root, 'package-lock.json'));
  const digest = createHash('sha256').update(lockfile).digest('hex');
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return;

  console.log('Installing packages…');
  // No package needs its install script, and Prisma's would download an engine that is not used.
  runProgram('npm', ['ci', '--ignore-scripts', '--include=dev', '--loglevel=error']);
  fs.writeFileSync(stamp, digest);
}
