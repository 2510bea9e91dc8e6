import { FAULTS } from '../chaos/faults';
import { runChaos } from '../chaos/run';
import { describeWith } from '../testing/describe-with';

describeWith('postgres', 'redis')('a short chaos run', () => {
  it('loses and doubles nothing through one fault of every kind', async () => {
    const report = await runChaos({ faults: FAULTS.length, seed: 7, keys: 100 });
    expect(report).toMatchObject({
      lost: 0,
      doubled: 0,
      miscounted: 0,
      failed: 0,
      overAdmitted: { otherwise: 0 },
    });
    expect(Math.min(report.unavailable, report.degraded)).toBeGreaterThan(0);
  }, 240_000);
});
