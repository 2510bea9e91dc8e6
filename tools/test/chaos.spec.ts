import { judge, NO_FINDINGS } from '../chaos/audit';
import { runChaos } from '../chaos/run';
import { FAULTS } from '../chaos/schedule';
import { brokenPromises } from '../chaos/summary';
import { describeWith } from '../testing/describe-with';

describe("chaos's audit of a budget of 10", () => {
  const COMMITTING = '';
  const WITHOUT_POSTGRES =
    '{"time":"1970-01-01T00:00:00Z","msg":"Committing calls before their answers is failing"}';

  it.each([
    ['finds a loss', COMMITTING, 5, 2, { lost: 3 }],
    ['finds a doubling', COMMITTING, 5, 10, { doubled: 5 }],
    ['finds too much admitted', COMMITTING, 12, 12, { overAdmitted: 2 }],
    [
      'sets apart only what three faults explain',
      WITHOUT_POSTGRES,
      5,
      0,
      { lost: 2, lostToThreeFaults: 3 },
    ],
    ['never sets a doubling apart', WITHOUT_POSTGRES, 5, 8, { doubled: 3 }],
  ])('%s', (_name, log, cost, used, findings) => {
    const by = { output: () => log, killedAt: 3 };
    const last = { by, sentAt: 1, answeredAt: 2, round: { losesState: true }, charged: 3, held: 0 };
    const account = { amount: 10, cost, allowed: 2, receipts: [last] };
    const books = { used, reported: used, held: 0, quota: 10, allowed: 2 };
    expect(judge(account, books)).toEqual({ ...NO_FINDINGS, ...findings });
  });
});

describeWith('postgres', 'redis')('a short chaos run', () => {
  it('loses and doubles nothing through one fault of every kind, some of them in pairs', async () => {
    const faults = FAULTS.standalone.length;
    const report = await runChaos({
      setUp: 'standalone',
      faults,
      seed: 2,
      keys: 100,
      settings: {},
    });
    expect([...report.details, ...brokenPromises([report])]).toEqual([]);
    expect(report.rounds.length).toBeLessThan(faults);
    expect(Math.min(report.unavailable, report.degraded, report.resent)).toBeGreaterThan(0);
  }, 240_000);
});
