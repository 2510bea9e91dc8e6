// Installs, builds and runs every test. Arguments go to jest.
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

runProgram(process.execPath, ['tools/testing/install.mjs', 'packages', 'toolboxes']);
runProgram(process.execPath, ['tools/build.mjs']);

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-tests-'));
process.once('exit', () => {
  fs.rmSync(scratch, { recursive: true, force: true });
  if (missingPrograms().length > 0) reportSkipped(missingPrograms());
});
const jest = (args) => runProgram('jest', args, { TEST_SCRATCH_DIR: scratch });

// These run `npm start`, which rewrites the build that the other tests are using.
const ALONE = 'alone.spec';
if (process.argv.length > 2) {
  jest(process.argv.slice(2));
} else {
  jest([`--testPathIgnorePatterns=${ALONE}`]);
  jest([ALONE]);
}
