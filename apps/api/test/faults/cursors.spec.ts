import { DAY_MS } from '@weir/contracts';
import { MemoryEngine } from '@weir/engine';
import { budget } from '@weir/testing/limits';
import { Directory } from '../../src/catalog/directory/directory.service';
import { CheckCall } from '../../src/decisions/calls';
import { capsOf, ENGINE } from '../../src/platform/engine';
import { Settings } from '../../src/platform/settings';
import { Ledger } from '../../src/sync/ledger.service';
import { balanceOf } from '../accounts';
import { startWeir } from '../harness';
import { query } from '../usage/deltas';

it('drops the cursors that the journal has left 90 days behind, and still folds a late entry', async () => {
  const weir = await startWeir();
  const ledger = weir.app.get(Ledger);
  const [shard] = weir.app.get(ENGINE).shards;
  const key = await weir.api.createKey({ limits: [budget(100, 'lifetime')] });
  await weir.api.post('/v1/check', { key: key.secret }).expect(200);
  await ledger.sync();

  /** Two entries of an outage, of which the first is handed in. */
  async function outageOf(daysAgo: number) {
    const entries = [];
    const engine = new MemoryEngine({
      caps: capsOf(weir.app.get(Settings)),
      nowMs: () => weir.clock.nowMs(),
      inPlaceOf: shard,
      journal: { commit: async ([entry]) => entries.push(entry) > 0 },
    });
    await engine.seal(shard, 1);
    await engine.open(shard, 1, 0);
    for (const cost of [10, 5]) {
      const call = new CheckCall({ key: key.secret, cost });
      const subject = weir.app.get(Directory).cache.subject(call.reference);
      const operations = [call.operationFor(subject, weir.clock.nowMs())];
      await engine.run(shard, { operations, revision: () => 0 });
    }
    for (const entry of entries) entry.stamp -= daysAgo * DAY_MS * 1000;
    await ledger.foldDegraded(shard, [entries[0]]);
    return entries;
  }
  async function sourcesAfterPruning() {
    await ledger.pruneCursors();
    const { rows } = await query(weir, 'SELECT source FROM journal_cursors');
    return rows.map(({ source }) => source).sort();
  }

  const live = await sourcesAfterPruning();
  const [recent, old] = [await outageOf(89), await outageOf(91)];
  const kept = [...live, recent[0].sender].sort();
  expect(await sourcesAfterPruning()).toEqual(kept);
  await ledger.foldDegraded(shard, [...recent, old[1]]);
  await ledger.raiseFence();
  expect((await balanceOf(weir.api, key)).used).toBe(31);

  // As after a year in which Weir was off, or had no calls.
  await query(weir, 'UPDATE journal_cursors SET head_stamp = head_stamp - $1', [
    365 * DAY_MS * 1000,
  ]);
  expect(await sourcesAfterPruning()).toEqual(kept);
  await weir.stop();
});
