import { startChild } from '@weir/testing/child';

/** Starts an example as its README says to. */
export function runExample(name: string, env: Record<string, string>) {
  const args = ['tools/run-ts.mjs', `examples/${name}/main.ts`];
  return startChild(process.execPath, args, { env: { PATH: process.env.PATH, ...env } });
}
