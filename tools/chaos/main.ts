// npm run chaos -- [--faults 100] [--seed 1] [--keys 1000] [--lanes 3] [--only SET-UP] [--background-commits]
import { parseArgs } from 'node:util';
import { SET_UPS, type SetUp } from './deployment';
import { type ChaosOptions, type ChaosReport, runChaos } from './run';
import { brokenPromises, summaryOf } from './summary';

/** Each deployment is audited and ended after this many, so that several can run side by side. */
const FAULTS_PER_DEPLOYMENT = 70;
/** So few that a repeat is mostly looked up in Postgres. */
const FEW_RECORDS = '10';

const { values } = parseArgs({
  options: {
    faults: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    keys: { type: 'string', default: '1000' },
    lanes: { type: 'string', default: '3' },
    only: { type: 'string' },
    'background-commits': { type: 'boolean' },
  },
});

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function count(name: 'faults' | 'seed' | 'keys' | 'lanes'): number {
  if (/^[1-9]\d{0,5}$/.test(values[name])) return Number(values[name]);
  refuse(`--${name} must be a whole number from 1 to 999999`);
}

/** The slowest come first. */
function shares(faults: number): Partial<Record<SetUp, number>> {
  if (values.only === undefined) {
    const [embedded, cluster] = [Math.floor(faults / 30), Math.floor(faults / 7)];
    return { embedded, cluster, standalone: faults - embedded - cluster };
  }
  if (!SET_UPS.includes(values.only)) refuse(`--only must be one of ${SET_UPS.join(', ')}`);
  return { [values.only]: faults };
}

/** Each set-up has at least two deployments, and every other one keeps few records. */
function plan(): ChaosOptions[] {
  const runs: ChaosOptions[] = [];
  for (const [setUp, share] of Object.entries(shares(count('faults')))) {
    const parts = Math.min(share, Math.max(2, Math.ceil(share / FAULTS_PER_DEPLOYMENT)));
    for (let part = 0; part < parts; part++) {
      runs.push({
        setUp,
        faults: Math.floor((share + part) / parts),
        seed: count('seed') * 10_007 + runs.length * 101,
        keys: count('keys'),
        settings: {
          WEIR_MAX_RECORDS: part % 2 === 0 ? FEW_RECORDS : '',
          WEIR_COMMIT: values['background-commits'] ? 'background' : '',
        },
      });
    }
  }
  return runs;
}

const waiting = plan();
const reports = new Map<SetUp, ChaosReport[]>(
  SET_UPS.filter((setUp) => waiting.some((run) => run.setUp === setUp)).map((setUp) => [setUp, []]),
);
const details: string[] = [];
const unfinished: string[] = [];
const startedAt = Date.now();
let done = 0;

async function lane() {
  for (let run = waiting.shift(); run; run = waiting.shift()) {
    const label = `${run.setUp} ${run.seed}`;
    const onRound: ChaosOptions['onRound'] = ({ name, faults }, resumeMs) => {
      const time = new Date().toISOString().slice(11, 23);
      console.log(
        `${time} ${(done += faults.length)}. ${label}: ${name}: deciding again after ${resumeMs} ms`,
      );
    };
    try {
      const report = await runChaos({ ...run, onRound });
      reports.get(run.setUp).push(report);
      details.push(...report.details.map((detail) => `${label}: ${detail}`));
    } catch (error) {
      unfinished.push(`${label} did not finish: ${error.message}`);
    }
  }
}
await Promise.all(Array.from({ length: count('lanes') }, lane));

const minutes = ((Date.now() - startedAt) / 60_000).toFixed(1);
console.log(
  [...details, '', `Seed ${values.seed}, in ${minutes} minutes:`, summaryOf(reports), ''].join(
    '\n',
  ),
);
const broken = [...unfinished, ...brokenPromises([...reports.values()].flat())];
console.log(broken.length > 0 ? `Broken promises:\n${broken.join('\n')}` : 'Every promise held.');
process.exit(broken.length > 0 ? 1 : 0);
