import { transformFile } from '@swc/core';
import path from 'node:path';
import { root } from './run-program.mjs';

/** esbuild cannot emit the decorator metadata that Nest injects by, so swc compiles first. */
const swc = {
  name: 'swc',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async (file) => {
      const { code } = await transformFile(file.path, { sourceMaps: 'inline' });
      return { contents: code, loader: 'js' };
    });
  },
};

/** esbuild options for a Node program: the project's own code bundled, packages left out. */
export const nodeBundle = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  packages: 'external',
  tsconfig: path.join(root, 'tsconfig.base.json'),
  loader: { '.lua': 'text' },
  outExtension: { '.js': '.mjs' },
  plugins: [swc],
};

export const apiBundle = {
  ...nodeBundle,
  entryPoints: {
    server: 'apps/api/src/main.ts',
    'embedded-postgres.worker': 'apps/api/src/platform/embedded/embedded-postgres.worker.ts',
    'key-file.worker': 'apps/api/src/manage/keys/import/key-file.worker.ts',
    'large-body.worker': 'apps/api/src/platform/http/large-body.worker.ts',
    'ledger.worker': 'apps/api/src/worker.ts',
    'preview.worker': 'apps/api/src/books/preview/preview.worker.ts',
  },
  outdir: 'dist',
};

/** The `weir` command, in pieces that are loaded only by the commands that need them. */
export const cliBundle = {
  ...nodeBundle,
  entryPoints: { weir: 'apps/cli/src/main.ts' },
  splitting: true,
  chunkNames: 'commands/[name]-[hash]',
  plugins: [],
  outdir: 'dist',
};
