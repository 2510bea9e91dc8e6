import fs from 'node:fs';
import path from 'node:path';

/** The outside programs that tests use: each one's file names and Debian package. */
export const PROGRAMS = {
  postgres: { files: ['initdb'], debian: 'postgresql' },
  pgbouncer: { files: ['pgbouncer'], debian: 'pgbouncer' },
  redis: { files: ['redis-server', 'valkey-server'], debian: 'redis-server' },
  chromium: {
    files: ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'],
    debian: 'chromium-headless-shell',
  },
  nginx: { files: ['nginx'], debian: 'nginx-light' },
  caddy: { files: ['caddy'], debian: 'caddy' },
  python: { files: ['python3'], debian: 'python3-venv' },
  curl: { files: ['curl'], debian: 'curl' },
  openssl: { files: ['openssl'], debian: 'openssl' },
  strace: { files: ['strace'], debian: 'strace' },
  luacheck: { files: ['luacheck'], debian: 'lua-check' },
  prometheus: { files: ['prometheus'], debian: 'prometheus' },
};

/** Where `toolboxes.mjs` installs. */
export const TOOLBOXES_DIR = path.resolve('node_modules/.cache/weir-toolboxes');
const TOOLBOX_BINS = ['conda/bin', 'npm/node_modules/.bin'];

/** Debian keeps Postgres's server programs, and nginx, off an ordinary PATH. */
function searchDirs() {
  const postgresRoot = '/usr/lib/postgresql';
  const versions = fs.existsSync(postgresRoot) ? fs.readdirSync(postgresRoot) : [];
  return [
    ...TOOLBOX_BINS.map((bin) => path.join(TOOLBOXES_DIR, bin)),
    ...process.env.PATH.split(path.delimiter),
    ...versions.map((version) => path.join(postgresRoot, version, 'bin')),
    '/usr/sbin',
    // Last, as they also have a python3.
    path.join(TOOLBOXES_DIR, 'envoy/bin'),
    path.join(TOOLBOXES_DIR, 'kubernetes/bin'),
    path.join(TOOLBOXES_DIR, 'litellm/bin'),
  ];
}

/** The path of a program, or undefined if it is not installed. */
export function findProgram(name) {
  const files = PROGRAMS[name]?.files ?? [name];
  const candidates = searchDirs().flatMap((dir) => files.map((file) => path.join(dir, file)));
  return candidates.find((candidate) => fs.existsSync(candidate));
}

export const missingPrograms = () => Object.keys(PROGRAMS).filter((name) => !findProgram(name));

export const debianPackagesOf = (names) => names.map((name) => PROGRAMS[name].debian);
