import fs from 'node:fs';
import path from 'node:path';

/** The outside programs that tests use: each one's file names and Debian package. */
export const PROGRAMS = {
  postgres: { files: ['initdb'], debian: 'postgresql' },
  redis: { files: ['redis-server', 'valkey-server'], debian: 'redis-server' },
  chromium: { files: ['chromium', 'chromium-browser', 'google-chrome'], debian: 'chromium' },
  nginx: { files: ['nginx'], debian: 'nginx-light' },
  caddy: { files: ['caddy'], debian: 'caddy' },
  curl: { files: ['curl'], debian: 'curl' },
  openssl: { files: ['openssl'], debian: 'openssl' },
};

/** Debian keeps Postgres's server programs, and nginx, off an ordinary PATH. */
function searchDirs() {
  const postgresRoot = '/usr/lib/postgresql';
  const versions = fs.existsSync(postgresRoot) ? fs.readdirSync(postgresRoot) : [];
  return [
    ...process.env.PATH.split(path.delimiter),
    ...versions.map((version) => path.join(postgresRoot, version, 'bin')),
    '/usr/sbin',
  ];
}

/** The path of a program, or undefined if it is not installed. */
export function findProgram(name) {
  const files = PROGRAMS[name]?.files ?? [name];
  const candidates = searchDirs().flatMap((dir) => files.map((file) => path.join(dir, file)));
  return candidates.find((candidate) => fs.existsSync(candidate));
}
