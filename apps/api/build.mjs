import { build } from 'esbuild';
import fs from 'node:fs/promises';
import path from 'node:path';
import { nodeBundle } from '../../tools/bundle.mjs';
import { root } from '../../tools/run-program.mjs';

await build({
  ...nodeBundle,
  entryPoints: {
    weir: 'apps/api/src/cli/main.ts',
    'embedded-postgres.worker': 'apps/api/src/platform/embedded-postgres.worker.ts',
  },
  outdir: 'dist',
});

const migrations = path.join(root, 'dist/migrations');
await fs.rm(migrations, { recursive: true, force: true });
await fs.cp(path.join(root, 'prisma/migrations'), migrations, { recursive: true });
