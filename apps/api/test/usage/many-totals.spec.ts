import { NEVER_MS } from '@weir/engine';
import { budget } from '@weir/testing/limits';
import { readStamping, restamp } from '../../src/books/budgets/stamps';
import { Jobs } from '../../src/platform/jobs/jobs';
import { gathered } from '../../src/platform/jobs/waiting';
import { Database } from '../../src/platform/postgres/database';
import { readTotals, totalsQuery } from '../../src/sync/budget-totals';
import { Ledger } from '../../src/sync/ledger.service';
import { compactTotals } from '../../src/sync/total-compaction';
import { startWeir, type Weir } from '../harness';

const USERS = 10_001;

describe("beside a tenant's many totals", () => {
  let weir: Weir;
  let pool: Database['pools']['reports'];
  let tenantId: string;

  beforeAll(async () => {
    weir = await startWeir();
    await weir.app.get(Jobs).beforeApplicationShutdown();
    pool = weir.app.get(Database).pools.reports;
    tenantId = (await weir.api.create('/v1/tenants', { name: 'Crowded' })).id;
    await pool.query(
      `INSERT INTO budget_totals (tenant_id, owner_id, balance_id, period_end, used, granted, created_at, updated_at)
       SELECT $1, $1, 'each:requests:lifetime:' || n, $2, 1, 0, now(), now() FROM generate_series(1, ${USERS}) AS n`,
      [tenantId, NEVER_MS],
    );
  });
  afterAll(() => weir.stop());

  const waitingDeltas = async () =>
    (await pool.query('SELECT FROM budget_deltas WHERE tenant_id = $1', [tenantId])).rowCount;

  async function pagesReadBy(text: string, values?: unknown[]): Promise<number> {
    const { rows } = await pool.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${text}`, values);
    const [{ Plan: plan }] = rows[0]['QUERY PLAN'];
    return plan['Shared Hit Blocks'] + plan['Shared Read Blocks'];
  }

  it("another's are stamped first, and none is forgotten", async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    await weir.api.post('/v1/check', { keyId: key.id, cost: 9 }).expect(200);
    await weir.app.get(Ledger).sync();
    await weir.app.get(Ledger).compactTotals();
    const stale = async () =>
      (await pool.query('SELECT DISTINCT tenant_id FROM budget_totals WHERE stamp_until = 0')).rows;

    const { revision } = await readStamping(pool);
    await restamp(pool, () => weir.clock.nowMs(), { isInAHurry: true });
    expect(await stale()).toEqual([{ tenant_id: tenantId }]);
    expect(await readStamping(pool)).toMatchObject({ revision });
    const restAfter = jest.fn();
    await restamp(pool, () => weir.clock.nowMs(), { restAfter });
    expect(await stale()).toEqual([]);
    expect(restAfter).toHaveBeenCalledTimes(10);
  });

  it('one of them is read from a few pages, with the deltas that wait', async () => {
    await pool.query('VACUUM budget_deltas');
    await pool.query(`INSERT INTO budget_deltas (tenant_id, owner_id, balance_id, period_end, used, granted)
      SELECT tenant_id, owner_id, balance_id, period_end, 2, 0 FROM budget_totals`);
    const asked = { tenantId, ownerId: tenantId, balanceId: 'each:requests:lifetime:7' };
    expect(await readTotals(pool, [asked, asked], 0)).toMatchObject([{ ...asked, used: 3 }]);

    const { text, values } = totalsQuery([asked], 0);
    expect(await pagesReadBy(text, values)).toBeLessThan(30);
  });

  it.each(["tenant_id = 'ten_other'", 'marked_in > 0'])(
    'those where %s are found in a few pages',
    async (condition) => {
      await pool.query('ANALYZE budget_totals');
      expect(await pagesReadBy(`SELECT * FROM budget_totals WHERE ${condition}`)).toBeLessThan(30);
    },
  );

  it("another's report does not wait for their deltas to be added", async () => {
    const key = await weir.api.createKey({ limits: [budget(10)] });
    await weir.api.post('/v1/check', { keyId: key.id, cost: 7 }).expect(200);
    const { body } = await weir.api.get(`/v1/budgets?tenantId=${key.tenantId}`).expect(200);
    expect(body.items).toMatchObject([{ ownerId: key.id, used: 7 }]);
    expect(await waitingDeltas()).toBe(USERS);
  });

  it('their deltas are added in steps, once each, also one that is rewritten meanwhile', async () => {
    const restAfter = jest.fn(async () => {
      expect(await waitingDeltas()).toBeLessThan(10);
      await pool.query('UPDATE budget_deltas SET labels = NULL');
    });
    await compactTotals(pool, weir.clock.nowMs(), { restAfter });
    expect(restAfter).toHaveBeenCalledTimes(1);
    const { rows } = await pool.query(
      'SELECT used::int, count(*)::int FROM budget_totals WHERE tenant_id = $1 GROUP BY used',
      [tenantId],
    );
    expect(rows).toEqual([{ used: 3, count: USERS }]);
  });
});

it("a line's look-ups are made one at a time, and hold up no other line's", async () => {
  const runs: string[] = [];
  let release: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  const ask = gathered(async (line, items: number[]) => {
    runs.push(`${line} ${items}`);
    if (line === 'busy') await held;
  });
  const first = ask('busy', [1]);
  await ask('quiet', [2]);
  const later = [ask('busy', [3, 4]), ask('busy', [5])];
  await ask('quiet', [6]);
  expect(runs).toEqual(['busy 1', 'quiet 2', 'quiet 6']);
  release();
  await Promise.all([first, ...later]);
  expect(runs.slice(3)).toEqual(['busy 3,4,5']);
});
