import { type Checked, checkInput, type Route, routes } from '@weir/contracts';
import { serveInBackground } from '../jobs/passing-thread';
import { readJson } from './read-json';

export interface BodyChecker {
  check(route: Pick<Route, 'method' | 'path'>, json: Uint8Array): Promise<Checked<unknown>>;
}

serveInBackground({
  async check({ method, path }, json) {
    const route = Object.values<Route>(routes).find(
      (one) => one.method === method && one.path === path,
    )!;
    const read = readJson(Buffer.from(json));
    return read.errors ? read : checkInput(route.body!, read.data ?? {});
  },
} satisfies BodyChecker);
