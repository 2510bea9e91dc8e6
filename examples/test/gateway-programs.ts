import { freePort, startChild } from '@weir/testing/child';
import { fillGateway } from '../../apps/dashboard/src/access-tokens/gateway.snippet';
import { findProgram } from '../../tools/testing/programs.mjs';
import { until } from '@weir/testing/until';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const NGINX_TEMP_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
  .map((kind) => `${kind}_temp_path ${kind};`)
  .join(' ');

/** How to run each example on loopback alone, with no admin port, telemetry or update check. */
const GATEWAYS = {
  nginx: {
    file: 'nginx.conf',
    confine: (config, address) =>
      config
        .replace('listen 8000', `listen ${address}`)
        .replace(/^http \{/m, `http { access_log off; ${NGINX_TEMP_PATHS}`),
    args: (file) => [
      '-p',
      path.dirname(file),
      '-c',
      file,
      '-e',
      'stderr',
      '-g',
      'daemon off; master_process off; pid nginx.pid;',
    ],
  },
  caddy: {
    file: 'Caddyfile',
    confine: (config, address) =>
      `{\nadmin off\nauto_https off\n}\n${config.replace(/^:8000 \{/m, `http://${address} {\nbind 127.0.0.1`)}`,
    args: (file) => ['run', '--adapter', 'caddyfile', '--config', file],
  },
  traefik: {
    file: 'dynamic.yml',
    confine: (config) => config,
    args: (file, address) => [
      `--entryPoints.web.address=${address}`,
      `--providers.file.filename=${file}`,
      '--global.checkNewVersion=false',
      '--global.sendAnonymousUsage=false',
    ],
  },
  envoy: {
    file: 'envoy.yaml',
    confine: (config, address) =>
      config.replace('0.0.0.0, port_value: 8000', address.replace(':', ', port_value: ')),
    args: (file) => ['-c', file, '--concurrency', '1', '--disable-hot-restart', '-l', 'warn'],
  },
};

// Traefik and Envoy are not in Debian, so their absence is not a skip.
export const GATEWAY_NAMES = ['nginx', 'caddy', ...['traefik', 'envoy'].filter(findProgram)];

/** Runs a gateway on its example, with the placeholders filled in as the dashboard does. */
export async function startGateway(
  name,
  { weirHost, backendHost, token, edit = (text) => text, flags = [] },
) {
  const { file, confine, args } = GATEWAYS[name];
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const example = fs.readFileSync(path.join('examples', name, file), 'utf8');
  const config = fillGateway(example, { token, weir: weirHost, backend: backendHost });

  const dir = fs.mkdtempSync(path.join(os.tmpdir(), `weir-${name}-`));
  fs.writeFileSync(path.join(dir, file), confine(edit(config), address));
  const child = startChild(findProgram(name), [...args(path.join(dir, file), address), ...flags], {
    cwd: dir,
    env: { HOME: dir },
  });
  const url = `http://${address}`;
  // Traefik listens before it has its routes, and until then answers 404.
  await until(async () => (await fetch(url)).status !== 404).catch(() => {
    throw new Error(`${name} did not start:\n${child.output()}`);
  });

  return {
    url,
    output: child.output,
    async stop() {
      await child.stop('SIGKILL');
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}
