import { readFileSync } from 'node:fs';
import type { ReactNode } from 'react';
import { AccessTokensPage } from '../../../access-tokens/access-tokens.page';

export const metadata = { title: 'Access tokens' };

/** Runs at build time, in the workspace's root: the snippets are the examples that are tested. */
export default function Page(): ReactNode {
  const gateways = {
    nginx: readFileSync('examples/nginx/nginx.conf', 'utf8'),
    Caddy: readFileSync('examples/caddy/Caddyfile', 'utf8'),
    Traefik: readFileSync('examples/traefik/dynamic.yml', 'utf8'),
    Envoy: readFileSync('examples/envoy/envoy.yaml', 'utf8'),
  };
  return <AccessTokensPage gateways={gateways} />;
}
