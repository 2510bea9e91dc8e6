import { compact, expand } from '@weir/http';
import fc from 'fast-check';
import { callAmounts, decisionOf, decisionsOf, factsOf, resolve } from '../src';
import { CAPS, DAY_MS, describeEngines, limitSetOf, openShard, START_MS } from './rig';
import { call, limits } from './scenarios';

/** What reports would say of a journal: calls by code and shadow limit, and each budget's postings. */
async function booksOf(shard) {
  const sums = {};
  const add = (name: string, amount: number) => (sums[name] = (sums[name] ?? 0) + amount);
  for (const record of shard.journal()) {
    const { code, count, shadowRefusals, postings } = factsOf(record, false);
    for (const name of [code, ...shadowRefusals.map(({ limitName }) => limitName)])
      add(name, count);
    for (const { ownerId, balanceId, amount } of postings) add(ownerId + balanceId, amount);
  }
  return sums;
}

describeEngines('checks with a count', (kind) => {
  it('get the decisions, and leave the books, of the same checks made one by one', async () => {
    let longestRun = 0;
    const calls = fc.array(call, { minLength: 4, maxLength: 8 });
    await fc.assert(
      fc.asyncProperty(limits, limits, calls, async (keyLimits, tenantLimits, calls) => {
        let nowMs = START_MS;
        const merged = await openShard(kind, () => nowMs, CAPS);
        const single = await openShard('memory', () => nowMs, CAPS);
        const owners = {
          keyOwner: { id: 'key_1', limits: limitSetOf(keyLimits), editedAtMs: 0 },
          tenantOwner: { id: 'ten_1', limits: limitSetOf(tenantLimits), editedAtMs: 0 },
        };

        for (const [index, { verb, cost, labels, count = 12, hold }] of calls.entries()) {
          nowMs += hold * 137;
          const operationOf = (action) => resolve(owners, action, callAmounts(cost), labels, nowMs);
          if (verb === 'reserve') {
            const reserve = {
              verb,
              hold: { id: `${index}`, settleByMs: 2 * nowMs },
              ttlMs: DAY_MS,
            };
            for (const shard of [merged, single]) await shard.decide([operationOf(reserve)]);
          }
          const [many, one] = [
            operationOf({ verb: 'check', count }),
            operationOf({ verb: 'check' }),
          ];
          const [outcome] = await merged.decide([many]);
          const alone = (await single.decide(Array(count).fill(one))).map((o) =>
            decisionOf(one, o),
          );
          const sent = JSON.parse(JSON.stringify(compact(decisionsOf(many, outcome))));
          expect(expand(sent)).toEqual(alone);
          if (outcome.status === 'done' && outcome.rest)
            longestRun = Math.max(longestRun, outcome.count);
        }
        expect(await booksOf(merged)).toEqual(await booksOf(single));
        await merged.close();
      }),
      { seed: 5, numRuns: Number(process.env.PROPERTY_RUNS ?? 150) },
    );
    expect(longestRun).toBeGreaterThan(3);
  });
});
