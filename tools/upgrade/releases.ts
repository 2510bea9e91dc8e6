// The releases whose data must open, each built from git history with the packages that it had.
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { TOOLBOXES_DIR } from '../testing/programs.mjs';

/** The last commit that stored each earlier format. */
const COMMITS = {
  1: 'a42f0588d21ea2c6b79b00de3f2e85e386feddac',
  2: '4b2fa77d4b0d520b6190f8b375afc893737ba79e',
};

export type Format = keyof typeof COMMITS;
export const FORMATS = Object.keys(COMMITS).map(Number) as Format[];
export const LAST_FORMAT = FORMATS.at(-1);

/** All that a server's build needs of the devDependencies. The dashboard stores nothing. */
const BUILD_TOOLS = ['@swc/core', 'esbuild', 'prisma', 'swagger-ui-dist'];
const SDK_FLAGS = ['--bundle', '--platform=node', '--outfile=dist/sdk.cjs'];

const folderOf = (format: Format, part: 'packages' | 'build') =>
  path.resolve(TOOLBOXES_DIR, 'releases', `${COMMITS[format].slice(0, 7)}-${part}`);

const runIn = (cwd: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd });

/** A shallow clone or an archive has no history. */
export function isInHistory(format: Format) {
  return spawnSync('git', ['cat-file', '-e', `${COMMITS[format]}^{commit}`]).status === 0;
}

export function releasedJson(format: Format, file: string) {
  const show = ['show', `${COMMITS[format]}:${file}`];
  return JSON.parse(execFileSync('git', show, { encoding: 'utf8', maxBuffer: Infinity }));
}

/** Whether `other`'s lockfile has all that a release is built and run with, at the same versions. */
function canShare(format: Format, other: Format) {
  const [own, others] = [format, other].map(
    (one) => releasedJson(one, 'package-lock.json').packages,
  );
  const running = Object.keys(own).filter((name) => name !== '' && !own[name].dev);
  const needed = [...running, ...BUILD_TOOLS.map((name) => `node_modules/${name}`)];
  return needed.every((name) => own[name].version === others[name]?.version);
}

/** Makes a folder whole or not at all, unless it is there. */
async function makeOnce(target: string, fill: (folder: string) => Promise<void>) {
  if (fs.existsSync(target)) return;
  const staged = `${target}.staged`;
  fs.rmSync(staged, { recursive: true, force: true });
  fs.mkdirSync(staged);
  await fill(staged);
  fs.renameSync(staged, target);
}

async function install(format: Format, folder: string) {
  const { workspaces, devDependencies, ...manifest } = releasedJson(format, 'package.json');
  const tools = Object.fromEntries(BUILD_TOOLS.map((name) => [name, devDependencies[name]]));
  const write = (file: string, json: object) =>
    fs.writeFileSync(path.join(folder, file), JSON.stringify(json));
  write('package.json', { ...manifest, devDependencies: tools });
  write('package-lock.json', releasedJson(format, 'package-lock.json'));
  const flags = ['--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'];
  await runIn(folder, 'npm', 'ci', ...flags);
}

async function build(format: Format, packages: string, folder: string) {
  // Elsewhere, as esbuild reads no tsconfig.json under node_modules.
  const source = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-release-'));
  const modules = path.join(packages, 'node_modules');
  try {
    await runIn('.', 'git', 'archive', '--output', path.join(source, 'all.tar'), COMMITS[format]);
    await runIn(source, 'tar', '-xf', 'all.tar');
    fs.symlinkSync(modules, path.join(source, 'node_modules'));
    await runIn(source, process.execPath, 'tools/prisma/generate.mjs');
    await runIn(source, process.execPath, 'apps/api/build.mjs');
    await runIn(source, 'node_modules/.bin/esbuild', 'libs/sdk/src/index.ts', ...SDK_FLAGS);
    fs.mkdirSync(path.join(source, 'dist/dashboard'));
    await runIn(source, 'mv', 'dist', 'package.json', folder);
    fs.symlinkSync(path.relative(folder, modules), path.join(folder, 'node_modules'));
  } finally {
    fs.rmSync(source, { recursive: true, force: true });
  }
}

/** Builds those that are not yet built. Other test workers wait for the one that does. */
export async function buildReleases() {
  const missing = FORMATS.filter((format) => !fs.existsSync(folderOf(format, 'build')));
  if (missing.length === 0) return;
  if (!missing.every(isInHistory)) {
    throw new Error('This checkout lacks the earlier releases. Run: git fetch --unshallow');
  }
  const all = path.dirname(folderOf(LAST_FORMAT, 'build'));
  fs.mkdirSync(all, { recursive: true });
  const unlock = await lock(all, {
    stale: 60_000,
    retries: { retries: 1200, factor: 1, minTimeout: 500 },
  });
  try {
    const builds = [];
    for (const format of missing) {
      const installed = FORMATS.findLast((other) => canShare(format, other));
      const packages = folderOf(installed, 'packages');
      await makeOnce(packages, (folder) => install(installed, folder));
      builds.push(() =>
        makeOnce(folderOf(format, 'build'), (folder) => build(format, packages, folder)),
      );
    }
    await Promise.all(builds.map((start) => start()));
  } finally {
    await unlock();
  }
}

/** A built release's command and SDK. */
export function releaseOf(format: Format) {
  const dist = path.join(folderOf(format, 'build'), 'dist');
  return { bin: path.join(dist, 'weir.mjs'), sdk: path.join(dist, 'sdk.cjs') };
}
