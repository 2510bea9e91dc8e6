import path from 'node:path';
import { apiClient } from './api-client';
import { startChild } from './child';
import { type Env, freshStores, TEST_SETTINGS } from './stores';

export const WEIR_BIN = path.resolve('dist/weir.mjs');

export type WeirProcess = Awaited<ReturnType<typeof startWeirProcess>>;

/** Runs the built `weir serve`. Pass another's `stores` to join its installation. */
export async function startWeirProcess(
  options: { stores?: Env; env?: Env; args?: string[]; bin?: string } = {},
) {
  const stores = options.stores ?? (await freshStores());
  const env = { PATH: process.env.PATH, ...TEST_SETTINGS, ...stores, ...options.env };
  const child = startChild(
    process.execPath,
    [options.bin ?? WEIR_BIN, 'serve', ...(options.args ?? [])],
    { env },
  );
  const url = (await child.printed(/Weir is listening on (http:\/\/[\w.:]+)\W/))[1]!;
  return { ...child, url, stores, api: apiClient(url) };
}
