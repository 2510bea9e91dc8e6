// npm run chaos -- [--faults 104] [--seed 1] [--keys 10000] [--without-recovery]
import { parseArgs } from 'node:util';
import { runChaos } from './run';
import { binWithoutRecovery } from './without-recovery';

const { values } = parseArgs({
  options: {
    faults: { type: 'string', default: '104' },
    seed: { type: 'string', default: '1' },
    keys: { type: 'string', default: '10000' },
    'without-recovery': { type: 'boolean' },
  },
});

function count(name: 'faults' | 'seed' | 'keys'): number {
  if (/^[1-9]\d{0,5}$/.test(values[name])) return Number(values[name]);
  console.error(`--${name} must be a whole number from 1 to 999999`);
  process.exit(2);
}

let done = 0;
const report = await runChaos({
  faults: count('faults'),
  seed: count('seed'),
  keys: count('keys'),
  bin: values['without-recovery'] ? binWithoutRecovery() : undefined,
  onFault: ({ name }, resumeMs) =>
    console.log(`${++done}. ${name}: deciding again after ${Math.round(resumeMs)} ms`),
});

const { inRecovery, whileDegraded, otherwise } = report.overAdmitted;
console.log(`
Faults survived:      ${report.faults}
Calls:                ${report.calls} (${report.unavailable} unavailable, ${report.degraded} degraded, ${report.failed} failed)
Charges lost:         ${report.lost} permits
Charges doubled:      ${report.doubled} permits
Keys miscounted:      ${report.miscounted}
Calls over-admitted:  ${inRecovery} in recoveries, ${whileDegraded} in degraded spells, ${otherwise} otherwise
Slowest to resume:    ${Math.round(report.slowestResumeMs)} ms
Slowest unavailable:  ${Math.round(report.slowestUnavailableMs)} ms`);

process.exit(
  report.lost + report.doubled + report.miscounted + report.failed + otherwise > 0 ? 1 : 0,
);
