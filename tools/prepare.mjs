// Builds before npm packs Weir or installs it from a git URL, also in a clone with nothing installed.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './run-program.mjs';
import { install } from './set-up.mjs';

if (!fs.existsSync(path.join(root, 'node_modules/nx'))) install();
await import('./build.mjs');
