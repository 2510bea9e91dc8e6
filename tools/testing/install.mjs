// Installs what tests and linters need: node tools/testing/install.mjs [packages] [toolboxes]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { install } from '../set-up.mjs';
import { debianPackagesOf, missingPrograms } from './programs.mjs';
import { installToolboxes } from './toolboxes.mjs';

const APT = 'apt-get update -qq && apt-get install -qq --no-install-recommends "$@"';

/** Only root on Debian gets them. Others are told what is missing when the tests end. */
async function installDebianPackages() {
  const packages = debianPackagesOf(missingPrograms());
  const isRootOnDebian = process.getuid?.() === 0 && fs.existsSync('/etc/debian_version');
  if (packages.length === 0 || !isRootOnDebian) return;
  console.log(`Installing Debian packages for the tests: ${packages.join(', ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  const apt = spawn('sh', ['-c', APT, 'sh', ...packages], { env, stdio: 'inherit' });
  const [status] = await once(apt, 'exit');
  if (status !== 0) process.exit(status ?? 1);
}

const parts = process.argv.slice(2);
if (parts.includes('packages')) {
  const debianPackages = installDebianPackages();
  install();
  await debianPackages;
}
if (parts.includes('toolboxes')) installToolboxes();
