import { freePort, startChild } from '@weir/testing/child';
import { describeWith } from '@weir/testing/describe-with';
import { budget } from '@weir/testing/limits';
import { createDatabase } from '@weir/testing/postgres-server';
import { startRedis } from '@weir/testing/redis-server';
import { startProxy } from '@weir/testing/tcp-proxy';
import { until } from '@weir/testing/until';
import { startWeirProcess } from '@weir/testing/weir-process';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { version } from '../../package.json';
import { findProgram } from '../../tools/testing/programs.mjs';

const RULES = 'deploy/prometheus/alerts.yaml';
const RULE_TESTS = 'deploy/prometheus/alerts.test.yaml';
const read = (file: string) => fs.readFileSync(file, 'utf8');

const rules = parse(read(RULES)).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read('deploy/grafana/weir.json'));
const queries = dashboard.panels.flatMap(({ title, targets }) =>
  targets.map(({ expr, legendFormat }) => ({ title, expr, legendFormat })),
);

async function startPrometheus(target: string, token: string) {
  const dir = fs.mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR!, 'prometheus-'));
  const config = parse(read('deploy/prometheus/prometheus.yaml'));
  config.global = { evaluation_interval: '500ms' };
  const [job] = config.scrape_configs;
  Object.assign(job, { scrape_interval: '2s', static_configs: [{ targets: [target] }] });
  fs.copyFileSync(RULES, path.join(dir, config.rule_files[0]));
  fs.writeFileSync(path.join(dir, job.authorization.credentials_file), `${token}\n`);
  fs.writeFileSync(path.join(dir, 'prometheus.yml'), stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=data'];
  const child = startChild(
    findProgram('prometheus'),
    [...flags, `--web.listen-address=${address}`],
    {
      cwd: dir,
    },
  );
  await child.printed(/ready to receive web requests/);

  async function ask(route: string, parameters = {}) {
    const response = await fetch(
      `http://${address}/api/v1/${route}?${new URLSearchParams(parameters)}`,
    );
    const { data, error } = await response.json();
    if (error) throw new Error(error);
    return data;
  }
  return { ...child, ask, query: async (query: string) => (await ask('query', { query })).result };
}

describeWith('prometheus')('the alert rules', () => {
  it('pass their unit tests, in which each of them fires', () => {
    execFileSync(findProgram('promtool'), ['test', 'rules', RULE_TESTS]);
    expect(rules.filter(({ alert }) => !read(RULE_TESTS).includes(`"${alert}"`))).toEqual([]);
  });

  it('are each in the manual', () => {
    const page = read('docs/monitoring.md');
    expect(rules.filter(({ alert }) => !page.includes(`\`${alert}\``))).toEqual([]);
  });
});

describeWith(
  'prometheus',
  'postgres',
  'redis',
)('a Prometheus that scrapes Weir', () => {
  let redis, postgres, weir, prometheus, key;
  beforeAll(async () => {
    redis = await startRedis();
    const database = await createDatabase(process.env.TEST_POSTGRES_URL!);
    postgres = await startProxy(Number(new URL(database).port));
    weir = await startWeirProcess({
      stores: { DATABASE_URL: postgres.urlFor(database), REDIS_URL: redis.url },
      env: { WEIR_MAX_HOLDS: '10', WEIR_MAX_BALANCES: '4', WEIR_WEBHOOKS_ALLOW_PRIVATE: 'true' },
    });
    const token = await weir.api.create('/v1/access-tokens', { name: 'Scrape', role: 'viewer' });
    prometheus = await startPrometheus(new URL(weir.url).host, token.secret);
    key = await weir.api.createKey({ limits: [budget(1e9)] });
    // Rates need calls between two scrapes.
    await until(async () => {
      await weir.api.post('/v1/check', { key: key.secret }).expect(200);
      return (await prometheus.query('rate(weir_decisions_total[1m]) > 0')).length > 0;
    });
  }, 120_000);
  afterAll(async () => {
    await Promise.all([prometheus.stop('SIGKILL'), weir.stop('SIGKILL'), redis.destroy()]);
    postgres.close();
  });

  const holds = (query: string) => until(async () => (await prometheus.query(query)).length > 0);

  it.each(queries)(
    'answers the dashboard\'s "$title" ($legendFormat)',
    async ({ expr, legendFormat }) => {
      const results = await prometheus.query(
        expr.replaceAll('$job', 'weir').replaceAll('$__rate_interval', '1m'),
      );
      expect(results.length).toBeGreaterThan(0);
      for (const { metric, value } of results) {
        expect(Number.isFinite(Number(value[1]))).toBe(true);
        for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g))
          expect(metric).toHaveProperty(label);
      }
    },
  );

  it("lists the dashboard's jobs", async () => {
    const { query } = dashboard.templating.list.find(({ name }) => name === 'job');
    const [, series, label] = query.match(/^label_values\((\w+), (\w+)\)$/);
    expect(await prometheus.ask(`label/${label}/values`, { 'match[]': series })).toEqual(['weir']);
    await holds(`weir_build_info{version="${version}"}`);
  });

  it('has every series that an alert selects', async () => {
    const selectors = rules.flatMap(({ expr }) => expr.match(/weir_\w+({.*?})?/g));
    const missing = [];
    for (const selector of new Set(selectors))
      if ((await prometheus.query(selector)).length === 0) missing.push(selector);
    expect(missing).toEqual([]);
  });

  it("has no metric of Weir's own that the manual leaves out", async () => {
    const names = Object.keys(await prometheus.ask('metadata'));
    const own = names.filter((name) => !/^weir_(process|nodejs)_/.test(name));
    expect(own.filter((name) => !read('docs/monitoring.md').includes(`\`${name}`))).toEqual([]);
  });

  it('sees caps being neared, and a webhook failing', async () => {
    const labelled = await weir.api.createKey({ limits: [budget(9, 'day', { per: ['user'] })] });
    for (const user of ['a', 'b', 'c'])
      await weir.api.post('/v1/check', { keyId: labelled.id, labels: { user } }).expect(200);
    for (let count = 0; count < 9; count++)
      await weir.api.post('/v1/reservations', { keyId: key.id, ttlMs: 600_000 }).expect(200);
    const webhook = { url: `${weir.url}/v1/nowhere`, events: ['key.deleted'] };
    await weir.api.create('/v1/webhooks', webhook);
    await weir.api.delete(`/v1/keys/${labelled.id}`).expect(204);

    await holds('weir_cap_usage_ratio{cap="balances"} == 0.75');
    await holds('weir_cap_usage_ratio{cap="holds"} == 0.9');
    await holds('weir_webhooks_failing{owner="platform"} == 1');
    await holds('weir_webhooks_failing{owner="tenant"} == 0');
    await holds('ALERTS{alertname="WeirTenantNearCap", cap="holds"}');
  });

  it('tells which store is down, and sees the backlog grow', async () => {
    postgres.onRequest = () => 'cut';
    await weir.api.post('/v1/check', { key: key.secret }).expect(200);
    await holds('ALERTS{alertname="WeirStoreDown", store="postgres"}');
    await holds('weir_cap_usage_ratio{cap="backlog"} > 0');
    await holds('weir_store_up{store="redis"} == 1');
    await redis.kill();
    await holds('ALERTS{alertname="WeirStoreDown", store="redis"}');
  });
});
