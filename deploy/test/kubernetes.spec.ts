import { describeWith } from '@weir/testing/describe-with';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { CLOSING_MS } from '../../apps/api/src/cli/shutdown';
import { readSettings } from '../../apps/api/src/platform/settings';
import { findProgram } from '../../tools/testing/programs.mjs';

const [OLDEST, NEWEST] = ['1.27', '1.37'];

const build = (folder: string) =>
  execFileSync(findProgram('kustomize'), ['build', `deploy/kubernetes/${folder}`], {
    encoding: 'utf8',
  });

function validate(manifests: string, version: string) {
  const file = path.join(process.env.TEST_SCRATCH_DIR!, 'manifests.yaml');
  fs.writeFileSync(file, manifests);
  const args = ['--strict', '--kubernetes-version', version, file];
  return spawnSync(findProgram('kubernetes-validate'), args, { encoding: 'utf8' });
}

describeWith('kustomize', 'kubernetes-validate')('the Kubernetes manifests', () => {
  let manifests, objects;
  beforeAll(() => {
    manifests = build('example');
    const documents = parseAllDocuments(manifests).map((document) => document.toJS());
    objects = Object.fromEntries(documents.map((object) => [object.kind, object]));
  });

  it.each([OLDEST, NEWEST])('fit the schemas of Kubernetes %s', (version) => {
    const { status, stdout } = validate(manifests, version);
    expect(stdout.match(/ passed /g)).toHaveLength(Object.keys(objects).length);
    expect(status).toBe(0);
  });

  it('would not pass with a misspelt field', () => {
    expect(validate(manifests.replace('readinessProbe', 'readyProbe'), NEWEST).status).not.toBe(0);
  });

  it('select their own pods, and refer to their own settings', () => {
    const { metadata, spec } = objects.Deployment.spec.template;
    expect(objects.Service.spec.selector).toEqual(metadata.labels);
    expect(objects.PodDisruptionBudget.spec.selector.matchLabels).toEqual(metadata.labels);
    expect(spec.containers[0].envFrom[0].configMapRef.name).toBe(objects.ConfigMap.metadata.name);
  });

  it('have their pods scraped with a token', () => {
    const { metadata, spec } = objects.Deployment.spec.template;
    const { selector, podMetricsEndpoints } = parse(build('monitoring')).spec;
    expect(selector.matchLabels).toEqual(metadata.labels);
    expect(podMetricsEndpoints).toMatchObject([
      { port: spec.containers[0].ports[0].name, authorization: { credentials: { key: 'token' } } },
    ]);
  });

  it('restart no pod for an outage, and send calls only to one that has started', () => {
    expect(objects.Deployment.spec.template.spec.containers[0]).toMatchObject({
      startupProbe: { httpGet: { path: '/healthz' } },
      livenessProbe: { httpGet: { path: '/healthz' } },
      readinessProbe: { httpGet: { path: '/startedz' } },
    });
  });

  it('give settings that Weir knows, and time for its longest shutdown', () => {
    const { data } = objects.ConfigMap;
    const { env } = readSettings(data, 'dist');
    expect(Object.keys(env)).toEqual(expect.arrayContaining(Object.keys(data)));
    const graceMs = objects.Deployment.spec.template.spec.terminationGracePeriodSeconds * 1000;
    expect(graceMs).toBeGreaterThan(env.WEIR_DRAIN_MS + env.WEIR_SHUTDOWN_TIMEOUT_MS + CLOSING_MS);
  });
});
