import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { freePort, startChild } from '../testing/child';
import { describeWith } from '../testing/describe-with';
import { embeddedStores } from '../testing/stores';

const readme = fs.readFileSync('README.md', 'utf8');
const blocksIn = (language: string) =>
  [...readme.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map((match) => match[1]);
const [demo, start, issueKey, ...untested] = blocksIn('sh');

/** Runs `script` as a terminal would, and `use` while it serves. */
async function whileServing(script: string, use: (weir, port: string) => Promise<void>) {
  const env = { ...process.env, ...embeddedStores(), PORT: String(await freePort()) };
  const weir = startChild('bash', ['-ec', script], { env, detached: true });
  try {
    await weir.printed(/Weir is listening/);
    await use(weir, env.PORT);
  } finally {
    process.kill(-weir.pid, 'SIGINT');
    await weir.exited;
  }
}

const shell = (script: string) =>
  execFileSync('bash', ['-ec', script], { encoding: 'utf8', stdio: 'pipe' });

it('has no commands that are not run here, and no link to a missing file', () => {
  expect(untested).toEqual([]);
  const links = [...readme.matchAll(/\]\(([^)#]+)/g)].map((match) => match[1]);
  expect(links.filter((link) => !fs.existsSync(link))).toEqual([]);
});

describeWith('curl')("the README's commands", () => {
  it(
    'lead from the demo to a 429',
    () =>
      whileServing(demo, async (weir) => {
        const [curl] = await weir.printed(/curl .*\n/);
        expect(shell(curl.repeat(4)).match(/(?<=HTTP\/1.1 )\d+/g)).toEqual([
          '200',
          '200',
          '200',
          '429',
        ]);
      }),
    180_000,
  );

  it(
    'issue a key and enforce it',
    () =>
      whileServing(start, async (weir, port) => {
        const [pasted] = await weir.printed(/export .*\n/);
        expect(shell(pasted + issueKey.replace('8080', port))).toBe(blocksIn('text')[0]);
      }),
    180_000,
  );
});
