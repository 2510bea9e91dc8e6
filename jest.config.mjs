import { readdirSync, readFileSync } from 'node:fs';

const swcOptions = JSON.parse(readFileSync(new URL('.swcrc', import.meta.url), 'utf8'));

/** Published as ES modules only, which jest cannot load on Node 20 without compiling them. */
const esmPackages = [
  '@fastify/cookie',
  '@nestjs',
  'content-disposition',
  'cookie',
  'jose',
  'oauth4webapi',
  'openid-client',
  'path-to-regexp',
  'structured-headers',
  'temporal-polyfill',
  'temporal-spec',
  'temporal-utils',
];

const SPECS = '<rootDir>/{apps,libs,deploy,examples,tools}/**/*.spec.ts';
/** A run of everything takes the specs beside each of these together. */
const TOGETHER = readdirSync(new URL('apps/api/test', import.meta.url), { recursive: true })
  .filter((file) => file.endsWith('together.ts'))
  .map((file) => `**/apps/api/test/${file}`);
const BY_FOLDER = [
  SPECS,
  ...TOGETHER.map((file) => `!${file.replace(/together\.ts$/, '*.spec.ts')}`),
  ...TOGETHER,
];

export default {
  testMatch: process.env.TEST_EVERYTHING ? BY_FOLDER : [SPECS],
  // Otherwise each use of one is a slow call out of the sandbox.
  sandboxInjectedGlobals: ['Array', 'JSON', 'Map', 'Math', 'Number', 'Object', 'Set', 'String'],
  modulePathIgnorePatterns: ['/dist/', '/.nx/', '/.next/'],
  moduleNameMapper: {
    '^@weir/(contracts|engine|http|sdk)$': '<rootDir>/libs/$1/src/index.ts',
    '^@weir/sdk/(.+)$': '<rootDir>/libs/sdk/src/$1.ts',
    '^@weir/testing/(.+)$': '<rootDir>/tools/testing/$1.ts',
  },
  transform: {
    '\\.(ts|js|mjs)$': ['@swc/jest', { ...swcOptions, swcrc: false }],
    '\\.lua$': '<rootDir>/tools/testing/lua-transform.cjs',
  },
  transformIgnorePatterns: [`/node_modules/(?!(.*/node_modules/)?(${esmPackages.join('|')})/)`],
  globalSetup: '<rootDir>/tools/testing/global-setup.ts',
  globalTeardown: '<rootDir>/tools/testing/global-teardown.ts',
  testSequencer: '<rootDir>/tools/testing/sequencer.mjs',
  testTimeout: 60_000,
  // Twice CI's cores, as most specs wait for a server half the time.
  maxWorkers: 4,
  workerIdleMemoryLimit: '1GB',
};
