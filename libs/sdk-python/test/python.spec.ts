import { describeWith } from '@weir/testing/describe-with';
import { ADMIN_TOKEN } from '@weir/testing/stores';
import { startWeirProcess, type WeirProcess } from '@weir/testing/weir-process';
import { startChild } from '@weir/testing/child';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { TOOLBOXES_DIR } from '../../../tools/testing/programs.mjs';

const PYTHON = path.join(TOOLBOXES_DIR, 'python/bin/python');
const BYTECODE = path.resolve(TOOLBOXES_DIR, 'bytecode');
const EXAMPLE = '../../examples/fastapi';
const IN_LITELLM = 'test/litellm_proxy';
const TIMEOUT_MS = 300_000;

/** Runs a module in the package's folder, and fails with its output. */
async function run(args: string[], env = {}) {
  const options = { cwd: 'libs/sdk-python', env: { PYTHONPYCACHEPREFIX: BYTECODE, ...env } };
  const child = startChild(PYTHON, ['-m', ...args], options);
  if ((await child.exited) !== 0) throw new Error(`${args[0]} failed:\n${child.output()}`);
}

function packagesOf(toolbox: string): string {
  const lib = path.join(TOOLBOXES_DIR, toolbox, 'lib');
  return path.join(lib, fs.readdirSync(lib)[0]!, 'site-packages');
}

describeWith('python')('the Python SDK', () => {
  test('passes ruff', async () => {
    await run(['ruff', 'check', '--config=pyproject.toml', '.', EXAMPLE]);
    await run(['ruff', 'format', '--config=pyproject.toml', '--diff', '.', EXAMPLE]);
  });

  test('passes mypy', () => run(['mypy', 'src', EXAMPLE]), TIMEOUT_MS);

  describe('as pip installs it', () => {
    let installed: string, weir: WeirProcess;
    beforeAll(async () => {
      installed = fs.mkdtempSync(path.join(os.tmpdir(), 'weir-python-'));
      const offline = ['--no-index', '--no-deps', '--no-build-isolation', '--no-cache-dir'];
      const installing = run(['pip', 'install', ...offline, '--target', installed, '.']);
      [weir] = await Promise.all([startWeirProcess(), installing]);
    }, TIMEOUT_MS);
    afterAll(async () => {
      await weir.stop();
      fs.rmSync(installed, { recursive: true });
    });

    function pytest(args: string[], packages: string[] = []) {
      const PYTHONPATH = [installed, ...packages].join(path.delimiter);
      const env = { PYTHONPATH, WEIR_URL: weir.url, WEIR_TOKEN: ADMIN_TOKEN };
      return run(['pytest', '--quiet', '--tb=short', ...args], env);
    }

    test('passes pytest', () => pytest([`--ignore=${IN_LITELLM}`]), TIMEOUT_MS);

    test(
      "keeps budgets in LiteLLM's proxy",
      () => pytest([IN_LITELLM], [packagesOf('litellm')]),
      TIMEOUT_MS,
    );
  });
});
