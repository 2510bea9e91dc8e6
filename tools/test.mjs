// Installs, builds and runs every test. Arguments go to jest.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { runProgram } from './run-program.mjs';
import { debianPackagesOf, missingPrograms } from './testing/programs.mjs';

function reportSkipped(names) {
  console.error(`\nTests that need ${names.join(', ')} were skipped. On Debian, get them with:`);
  console.error(`  sudo apt-get install ${debianPackagesOf(names).join(' ')}`);
  if (process.env.CI === 'true') process.exitCode = 1;
}

// These run only servers, and build earlier releases from git history.
const UPGRADE = 'tools/upgrade/';
const isShallow = spawnSync('git', ['rev-parse', '--is-shallow-repository'], { encoding: 'utf8' });
const hasHistory = isShallow.stdout?.trim() === 'false';

if (process.argv.length === 3 && process.argv[2].startsWith(UPGRADE)) {
  runProgram(process.execPath, ['tools/testing/install.mjs', 'packages']);
  runProgram('nx', ['run', 'api:build', '--output-style=static']);
} else {
  runProgram(process.execPath, ['tools/testing/install.mjs', 'packages', 'toolboxes']);
  runProgram(process.execPath, ['tools/build.mjs']);
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-tests-'));
process.once('exit', () => {
  fs.rmSync(scratch, { recursive: true, force: true });
  if (missingPrograms().length > 0) reportSkipped(missingPrograms());
});
// No test runs long enough to repay optimising PGlite or Prisma, which doubles the cost of a start.
// Of JavaScript, only the hottest functions repay it. The programs that tests start get these too.
const JEST = [
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
  '--interrupt-budget=2000000',
  '--single-threaded-gc',
  'node_modules/jest/bin/jest.js',
];
const jest = (args, env = {}) =>
  runProgram(process.execPath, [...JEST, ...args], { TEST_SCRATCH_DIR: scratch, ...env });

// These run `npm start`, which rewrites the build that the other tests are using.
const ALONE = 'alone.spec';
if (process.argv.length > 2) {
  jest(process.argv.slice(2));
} else {
  jest([`--testPathIgnorePatterns=${hasHistory ? ALONE : `${ALONE}|${UPGRADE}`}`], {
    TEST_EVERYTHING: 'true',
  });
  jest([ALONE]);
  if (!hasHistory) {
    console.error(
      '\nThe upgrade tests were skipped, as they need a git clone with its whole history.',
    );
    if (process.env.CI === 'true') process.exitCode = 1;
  }
}
