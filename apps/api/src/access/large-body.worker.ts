import { type Checked, checkInput, type Route, routes } from '@weir/contracts';
import { serveInBackground } from '../platform/jobs/passing-thread';

export interface BodyChecker {
  check(route: Pick<Route, 'method' | 'path'>, json: Uint8Array): Promise<Checked<unknown>>;
}

serveInBackground({
  async check({ method, path }, json) {
    const route = Object.values<Route>(routes).find(
      (one) => one.method === method && one.path === path,
    )!;
    return checkInput(route.body!, JSON.parse(new TextDecoder().decode(json)) ?? {});
  },
} satisfies BodyChecker);
