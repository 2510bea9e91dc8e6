import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { root, runProgram } from '../../tools/run-program.mjs';

// Jest and some shells set NODE_ENV, and Next builds correctly under only one value.
runProgram('next', ['build', 'apps/dashboard'], { NODE_ENV: 'production' });

const site = path.join(root, 'dist/dashboard');
fs.rmSync(site, { recursive: true, force: true });
fs.cpSync(path.join(import.meta.dirname, 'out'), site, { recursive: true });

// Compressed here once, so that serving them takes no time from decisions.
for (const name of fs.readdirSync(site, { recursive: true })) {
  const file = path.join(site, name);
  if (/\.(js|css)$/.test(name)) fs.writeFileSync(`${file}.gz`, gzipSync(fs.readFileSync(file)));
}
