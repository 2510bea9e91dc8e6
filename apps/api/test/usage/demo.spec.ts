import { startChild } from '@weir/testing/child';
import { embeddedStores } from '@weir/testing/stores';
import { until } from '@weir/testing/until';
import { startWeirProcess, WEIR_BIN } from '@weir/testing/weir-process';
import fs from 'node:fs';
import supertest from 'supertest';

const CURL = /curl -i (\S+) -H 'Authorization: (.+?)' .* -d '(.+)'/;

describe('weir serve --demo', () => {
  const stores = embeddedStores();

  it.each(['first', 'second'])(
    'signs in to live sample data, the %s time',
    async () => {
      const env = { WEIR_ADMIN_TOKEN: '' };
      const weir = await startWeirProcess({ stores, env, args: ['--demo'] });
      try {
        const [, token] = await weir.printed(/\/welcome\/#(\S+)\n/);
        const browser = supertest.agent(weir.url);
        await browser.post('/v1/auth/links/redeem').send({ token }).expect(200);
        const read = async (path: string) => (await browser.get(path).expect(200)).body;

        expect((await read('/v1/tenants')).items).toHaveLength(3);
        expect((await read('/v1/keys')).items).toHaveLength(11);
        expect((await read('/v1/price-lists')).items).toMatchObject([{ priceCount: 2 }]);
        const { items: budgets } = await read('/v1/budgets');
        expect(budgets.filter(({ labels }) => !labels).slice(0, 2)).toMatchObject([
          { ownerName: 'Trial account', used: 1000 },
          { ownerName: 'Autocomplete', runsOutAt: expect.any(String) },
        ]);

        const before = (await read('/v1/usage')).totals.allowed;
        await until(async () => (await read('/v1/usage')).totals.allowed > before + 20);

        await until(async () => {
          const { groups } = await read('/v1/usage?groupBy=key');
          return groups.find(({ name }) => name === 'Chat assistant').allowed > 0;
        });

        await until(async () => {
          const { groups } = await read('/v1/usage?label.team=support&groupBy=label.model');
          return groups.some(({ id, cost }) => id !== null && cost.microUsd > 0);
        });
        const [widget] = (await read('/v1/keys?q=widget')).items;
        expect((await read(`/v1/keys/${widget.id}/balance`)).limits).toContainEqual(
          expect.objectContaining({ name: 'credit', granted: 10_000_000, overflowTo: 'overage' }),
        );

        const [, url, authorization, body] = await weir.printed(CURL);
        const headers = { authorization, 'content-type': 'application/json' };
        const statuses = [];
        for (let call = 0; call < 4; call++) {
          statuses.push((await fetch(url, { method: 'POST', headers, body })).status);
        }
        expect(statuses).toEqual([200, 200, 200, 429]);
      } finally {
        expect(await weir.stop()).toBe(0);
      }
      expect(weir.output()).not.toContain('failing');
      expect(fs.readdirSync(stores.WEIR_DATA_DIR)).toEqual(['demo']);
    },
    90_000,
  );

  it('refuses a real database', async () => {
    const env = { DATABASE_URL: 'postgres://127.0.0.1/unused', REDIS_URL: 'redis://127.0.0.1' };
    const child = startChild(process.execPath, [WEIR_BIN, 'serve', '--demo'], { env });
    await child.printed(/does not put sample data in a real database/);
    expect(await child.exited).toBe(1);
  });
});
