import fs from 'node:fs';
import { parse } from 'yaml';
import { CLOSING_MS, DEFAULT_DRAIN_MS } from '../../apps/api/src/cli/shutdown';
import { readSettings } from '../../apps/api/src/platform/settings';

const compose = fs.readFileSync('docker-compose.yml', 'utf8');

it("does not take a store's outage for an unhealthy container", () => {
  expect(fs.readFileSync('Dockerfile', 'utf8').match(/\/\w+z\b(?=`)/g)).toEqual(['/startedz']);
});

it('gives Weir time for its longest shutdown', () => {
  const { env } = readSettings({}, 'dist');
  const [, seconds] = parse(compose).services.weir.stop_grace_period.match(/^(\d+)s$/);
  expect(seconds * 1000).toBeGreaterThan(
    DEFAULT_DRAIN_MS + env.WEIR_SHUTDOWN_TIMEOUT_MS + CLOSING_MS,
  );
});

it("has no default for the stores' password", () => {
  expect(new Set(compose.match(/(?<=\$\{STORE_PASSWORD)../g))).toEqual(new Set([':?']));
});
