import { readFileSync } from 'node:fs';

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

export default {
  testMatch: ['<rootDir>/{apps,libs,deploy,examples,tools}/**/*.spec.ts'],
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
