import { freePort, startChild } from '@weir/testing/child';
import { until } from '@weir/testing/until';
import { build } from 'esbuild';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../../../../tools/testing/programs.mjs';

const NEXT = path.resolve('node_modules/next/dist/bin/next');

const bundle = (entry, outfile, options = {}) =>
  build({ entryPoints: [entry], outfile, bundle: true, format: 'esm', ...options });

function bundleHonoApp(dir, env) {
  const define = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [`process.env.${name}`, JSON.stringify(value)]),
  );
  return bundle(path.join(__dirname, 'hono-app.mjs'), path.join(dir, 'app.mjs'), { define });
}

const workerdConfig = (port) => `
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "app", worker = (
      modules = [(name = "app.mjs", esModule = embed "app.mjs")],
      compatibilityDate = "2025-01-01",
    )),
    (name = "internet", network = (allow = ["local"])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "app")],
);`;

/** Each puts its application in `dir`, and starts it on `port`. */
const RUNTIMES = {
  async workerd(dir, port, env) {
    await bundleHonoApp(dir, env);
    fs.writeFileSync(path.join(dir, 'config.capnp'), workerdConfig(port));
    return startChild(findProgram('workerd'), ['serve', 'config.capnp'], { cwd: dir, env: {} });
  },

  async bun(dir, port, env) {
    await bundleHonoApp(dir, env);
    const serve = `Bun.serve({ hostname: '127.0.0.1', port: ${port}, fetch: app.fetch })`;
    const args = ['--no-install', '--eval', `import app from './app.mjs'; ${serve}`];
    // Nothing listens there, so every test fails if the SDK obeys it.
    const HTTP_PROXY = `http://127.0.0.1:${await freePort()}`;
    return startChild(findProgram('bun'), args, {
      cwd: dir,
      env: { DO_NOT_TRACK: '1', HTTP_PROXY },
    });
  },

  async next(dir, port, env) {
    fs.cpSync(path.join(__dirname, 'next-app'), dir, { recursive: true });
    for (const entry of ['index', 'fetch']) {
      await bundle(
        `libs/sdk/src/${entry}.ts`,
        path.join(dir, `node_modules/@weir/sdk/${entry}.js`),
      );
    }
    const config = { turbopack: { root: process.cwd() } };
    fs.writeFileSync(path.join(dir, 'next.config.mjs'), `export default ${JSON.stringify(config)}`);
    const options = {
      cwd: dir,
      env: { ...env, PATH: process.env.PATH, NEXT_TELEMETRY_DISABLED: '1' },
    };
    await promisify(execFile)(process.execPath, [NEXT, 'build'], options);
    return startChild(process.execPath, [NEXT, 'start', '-H', '127.0.0.1', '-p', port], options);
  },
};

export async function startRuntime(name, env) {
  // Inside the checkout, where Next.js finds its packages, and named so that git ignores it.
  const dir = fs.mkdtempSync(path.resolve(`.weir-${name}-`));
  const remove = () => fs.rmSync(dir, { recursive: true, force: true });
  const port = String(await freePort());
  const child = await RUNTIMES[name](dir, port, env).catch((error) => {
    remove();
    throw error;
  });
  const stop = () => child.stop('SIGKILL').then(remove);
  const url = `http://127.0.0.1:${port}`;
  await until(() => fetch(url)).catch(async () => {
    await stop();
    throw new Error(`${name} did not start:\n${child.output()}`);
  });
  return { url, stop };
}
