import { PHASE_DEVELOPMENT_SERVER } from 'next/constants.js';
import path from 'node:path';

const apiUrl = process.env.WEIR_API_URL ?? 'http://127.0.0.1:8080';

const development = {
  devIndicators: { position: 'bottom-right' },
  skipTrailingSlashRedirect: true,
  rewrites: async () =>
    ['/v1/:path*', '/docs/:path*', '/openapi.json'].map((source) => ({
      source,
      destination: `${apiUrl}${source}`,
    })),
};

export default (phase) => ({
  trailingSlash: true,
  // Otherwise Next writes notes of its own into the source tree.
  agentRules: false,
  experimental: { agentUpgrade: false },
  turbopack: { root: path.resolve(import.meta.dirname, '../..') },
  // The typecheck target does this, and a build should be quick.
  typescript: { ignoreBuildErrors: true },
  ...(phase === PHASE_DEVELOPMENT_SERVER ? development : { output: 'export' }),
});
