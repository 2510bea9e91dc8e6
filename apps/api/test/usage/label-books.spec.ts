import { embeddedStores, freshStores } from '@weir/testing/stores';
import { RefusalRetention } from '../../src/books/refusals/refusal-retention.job';
import { startWeir, type Weir } from '../harness';
import { compact, query, report, seeded } from './deltas';
import { type Facts, fold } from './facts';

const MINUTE = 60_000;
const DAY = 86_400_000;
const iso = (atMs: number) => new Date(atMs).toISOString();
const times = <Item>(length: number, make: (at: number) => Item) =>
  Array.from({ length }, (_, at) => make(at));

describe.each([
  ['servers', freshStores, 14],
  ['embedded', embeddedStores, 3],
])('the books of labels and refusals, %s', (_, stores, rounds) => {
  let weir: Weir;
  beforeAll(async () => (weir = await startWeir({ stores: await stores() })));
  afterAll(() => weir.stop());
  const newTenant = async (fields = {}) => (await weir.api.createKey({}, fields)).tenantId;
  const log = (parameters: object) => report(weir, parameters, '/v1/refusals');

  it('counts holds that expired, as no call and no refusal', async () => {
    const tenantId = await newTenant();
    const expiry: Facts = { tenantId, code: 'reservation_expired', isCall: false };
    await fold(weir, [
      { tenantId, labels: { user: 'a' }, count: 2 },
      { tenantId, labels: { user: 'b' } },
      ...times(3, () => ({ ...expiry, labels: { user: 'b' } })),
    ]);
    const totals = { allowed: 3, rejected: 0, rejectedBy: {}, cost: { permits: 3 }, expired: 3 };
    for (const waitMs of [0, 20 * MINUTE]) {
      weir.clock.advance(waitMs);
      await compact(weir);
      const usage = await report(weir, { tenantId, groupBy: 'label.user', sort: 'rejected' });
      expect(usage.totals).toEqual(totals);
      expect(usage.series.flatMap(({ expired }) => expired ?? [])).toEqual([3]);
      expect(usage.groups.map(({ id, expired }) => [id, expired])).toEqual([
        ['a', undefined],
        ['b', 3],
      ]);
      expect((await report(weir, { tenantId, 'label.user': 'b' })).totals.expired).toBe(3);
      const csv = await weir.api.get(`/v1/usage?tenantId=${tenantId}&groupBy=tenant&format=csv`);
      expect(csv.text).toMatch(/,cost\.permits,expired\r\n.*,3,0,0,0,3,3\r\n$/);
      expect((await report(weir, { tenantId }, '/v1/usage/refusals')).items).toEqual([]);
      expect((await log({ tenantId })).items).toEqual([]);
      const { items } = await report(weir, { tenantId }, '/v1/statements');
      expect(items).toMatchObject([{ allowed: 3, rejected: 0 }]);
    }
  });

  it('reports any range by label exactly, whenever compaction runs', async () => {
    const random = seeded(11);
    const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
    const ago = () => random() * pick([MINUTE, 60 * MINUTE, 3 * DAY, 40 * DAY, 70 * DAY]);
    const tenantIds = [await newTenant(), await newTenant({ timeZone: 'Asia/Kathmandu' })];
    const history: Facts[] = [];
    const add = (length: number) => {
      const calls = times(length, (): Facts => ({
        atMs: Math.floor(weir.clock.nowMs() - ago()),
        tenantId: pick(tenantIds),
        code: pick(['ok', 'ok', 'scope_missing']),
        count: pick([1, 3, -1]),
        cost: { tokens: pick([5, 70]) },
        labels: pick([
          undefined,
          { ip: 'x' },
          { user: 'a' },
          { model: 'm', user: 'b' },
          { model: 'm' },
        ]),
      }));
      history.push(...calls);
      return fold(weir, calls);
    };
    const figuresOf = (calls: Facts[]) =>
      calls.reduce(
        ([allowed, rejected, tokens], { code, count, cost }) =>
          code === 'ok'
            ? [allowed + count, rejected, tokens + count * cost.tokens]
            : [allowed, rejected + count, tokens],
        [0, 0, 0],
      );
    const shown = (tally) => [tally?.allowed ?? 0, tally?.rejected ?? 0, tally?.cost.tokens ?? 0];

    for (let round = 0; round < rounds; round++) {
      weir.clock.advance(Math.floor(random() * pick([MINUTE, DAY, 9 * DAY])));
      await add(120);
      if (random() < 0.8) await compact(weir);
      await add(15);
      const nowMs = weir.clock.nowMs();
      const [from, to] = [nowMs - ago(), pick([nowMs + 1, nowMs - ago()])].map(iso).sort();
      const range = pick([
        { from, to },
        { from, to, timeZone: 'Asia/Tokyo' },
        { period: 'previous' },
      ]);
      const all = await report(weir, { ...range, groupBy: 'tenant,label.user' });

      for (const tenantId of tenantIds) {
        const own = await report(weir, { ...range, tenantId, groupBy: 'label.user,label.model' });
        const calls = history.filter(
          (call) =>
            call.tenantId === tenantId && iso(call.atMs) >= own.from && iso(call.atMs) < own.to,
        );
        expect(shown(own.totals)).toEqual(figuresOf(calls));
        const groupOf = ({ groups }, ...ids) => groups.find((g) => `${g.ids}` === `${ids}`);
        for (const user of [undefined, 'a', 'b']) {
          const ofUser = calls.filter(({ labels }) => labels?.user === user);
          expect(shown(groupOf(all, tenantId, user))).toEqual(figuresOf(ofUser));
          for (const model of [undefined, 'm']) {
            const ofBoth = ofUser.filter(({ labels }) => labels?.model === model);
            expect(shown(groupOf(own, user, model))).toEqual(figuresOf(ofBoth));
          }
        }
        const filtered = await report(weir, {
          ...range,
          tenantId,
          'label.model': 'm',
          groupBy: 'tenant',
        });
        const expected = figuresOf(calls.filter(({ labels }) => labels?.model === 'm'));
        expect([shown(filtered.totals), shown(filtered.groups[0])]).toEqual([expected, expected]);
      }
    }
  }, 120_000);

  it("counts the sets that a tenant's day has no room for together, and says so", async () => {
    const [tenantId, other] = [await newTenant(), await newTenant()];
    const calls = (...users: string[]) =>
      fold(
        weir,
        users.map((user) => ({ tenantId, labels: { user } })),
      );
    await calls('a');
    await query(weir, 'UPDATE label_set_counts SET sets = 199999 WHERE tenant_id = $1', [tenantId]);
    await calls('b', 'c', 'a');
    await calls('d', 'b', 'c', 'a');
    await fold(weir, [{ tenantId }, { tenantId: other, labels: { user: 'c' } }]);

    for (const step of [() => undefined, () => compact(weir)]) {
      await step();
      const usage = await report(weir, { tenantId, groupBy: 'label.user' });
      expect(usage.groups.map(({ id, overflow, allowed }) => [id, overflow, allowed])).toEqual([
        ['a', undefined, 3],
        [null, true, 3],
        ['b', undefined, 2],
        [null, undefined, 1],
      ]);
      expect([usage.totals.allowed, usage.incomplete]).toEqual([9, undefined]);
      expect(await report(weir, { tenantId, 'label.user': 'c' })).toMatchObject({
        incomplete: true,
        totals: { allowed: 0 },
      });
      expect(await report(weir, { tenantId: other, 'label.user': 'c' })).not.toHaveProperty(
        'incomplete',
      );
    }

    weir.clock.advance(2 * DAY);
    await calls('c');
    const later = await report(weir, { tenantId, 'label.user': 'c' });
    expect([later.totals.allowed, later.incomplete]).toEqual([1, undefined]);
  });

  it("lets a flood of values cost only its source's detail", async () => {
    const { id: keyId, tenantId } = await weir.api.createKey();
    const { id: otherId } = await weir.api.create('/v1/keys', { name: 'Other', tenantId });
    const send = (keyId: string, length: number, labelsAt: (at: number) => Facts['labels']) =>
      fold(
        weir,
        times(length, (at) => ({ tenantId, keyId, labels: labelsAt(at) })),
      );
    const ofFlooder = (at: number) => ({ user: 'flooder', model: 'm', chat: `${at}`, id: `${at}` });
    await send(keyId, 10, ofFlooder);
    await query(weir, 'UPDATE label_set_counts SET sets = 199960 WHERE tenant_id = $1', [tenantId]);
    await send(keyId, 100, (at) => ofFlooder(10 + at));
    await send(otherId, 100, (at) => ({ user: `made-up ${at}` }));
    await send(keyId, 3, (at) => ({ user: 'later', model: 'm', chat: `later ${at}` }));

    for (const step of [() => undefined, () => compact(weir)]) {
      await step();
      const of = (filter: object) => report(weir, { tenantId, ...filter });
      const users = await of({ keyId, groupBy: 'label.user' });
      expect(users.groups.map(({ id, allowed }) => [id, allowed])).toEqual([
        ['flooder', 110],
        ['later', 3],
      ]);
      const later = await of({ keyId, 'label.user': 'later', groupBy: 'label.chat' });
      expect([later.totals.allowed, later.groups.length, later.incomplete]).toEqual([
        3,
        3,
        undefined,
      ]);
      const flooded = await of({ keyId, 'label.user': 'flooder', groupBy: 'label.chat' });
      expect(flooded.groups).toHaveLength(31);
      expect(flooded.groups[0]).toMatchObject({ overflow: true, allowed: 80 });
      expect(await of({ keyId, 'label.chat': '99' })).toMatchObject({
        incomplete: true,
        totals: { allowed: 0 },
      });
      const madeUp = await of({ keyId: otherId, groupBy: 'label.user' });
      expect(madeUp.groups[0]).toMatchObject({ overflow: true, allowed: 90 });
    }
  });

  it('stores a set once, with one row for all its meters, and counts a long set as several', async () => {
    const tenantId = await newTenant();
    const labels = Object.fromEntries(times(8, (at) => [`l${at}`, `${at}`.repeat(256)]));
    const meters = (from: number) =>
      Object.fromEntries(times(15, (at) => [`m${from + at}`, at + 1]));
    const stored = async (table: string) => {
      const ofTenant = `${table} JOIN label_tenants ON no = tenant_no WHERE tenant_id = $1`;
      return (await query(weir, `SELECT FROM ${ofTenant}`, [tenantId])).rows.length;
    };
    const cost: Record<string, number> = { permits: 0 };
    for (const from of [0, 10, 0]) {
      await fold(weir, [{ tenantId, labels, cost: meters(from) }]);
      for (const [meter, amount] of Object.entries({ permits: 1, ...meters(from) })) {
        cost[meter] = (cost[meter] ?? 0) + amount;
      }
      for (const step of [() => undefined, () => compact(weir)]) {
        await step();
        const { groups } = await report(weir, { tenantId, groupBy: 'label.l0' });
        expect(groups.map((group) => [group.id, group.cost])).toEqual([[labels.l0, cost]]);
      }
    }
    for (const table of ['label_sets', 'label_quarters', 'label_days']) {
      expect([table, await stored(table)]).toEqual([table, 1]);
    }
    const counted = 'SELECT sets FROM label_set_counts WHERE tenant_id = $1';
    expect((await query(weir, counted, [tenantId])).rows).toEqual([{ sets: 5 }]);
  });

  it('keeps every digit when many large costs come as one', async () => {
    const tenantId = await newTenant();
    await fold(weir, [
      { tenantId, count: 11, cost: { tokens: 999_999_999_999_999 }, labels: { user: 'a' } },
    ]);
    const { text } = await weir.api.get('/v1/usage').query({ tenantId, groupBy: 'label.user' });
    expect(text.match(/:10999999999999989\b/g)).toHaveLength(3);
  });

  it('makes like refusals of a second one item across folds, and takes back what is undone', async () => {
    const refused: Facts = { tenantId: await newTenant(), code: 'scope_missing' };
    await fold(weir, [refused, refused, { ...refused, cost: { permits: 2 } }]);
    await fold(weir, [refused, { ...refused, cost: { permits: 2 }, count: -1 }]);
    expect((await log({ tenantId: refused.tenantId })).items).toMatchObject([
      { count: 3, limit: null },
    ]);
  });

  it('bounds a flood of refusals, says so, and keeps the totals and other tenants whole', async () => {
    const [tenantId, other] = [await newTenant(), await newTenant()];
    const flood = (id: string, length: number) =>
      times(length, (at): Facts => ({
        tenantId: id,
        code: 'scope_missing',
        labels: { ip: `${at}` },
      }));
    await fold(weir, [...flood(tenantId, 1200), ...flood(other, 30)]);
    const page = await log({ tenantId, pageSize: 1000 });
    expect([page.items.length, page.nextCursor]).toEqual([1000, null]);
    expect(page.droppedThrough).toBe(iso(Math.floor(weir.clock.nowMs() / 1000) * 1000));
    expect((await report(weir, { tenantId })).totals.rejected).toBe(1200);
    const whole = await log({ tenantId: other });
    expect([whole.items.length, whole.droppedThrough]).toEqual([30, undefined]);

    weir.clock.advance(MINUTE);
    const from = iso(weir.clock.nowMs());
    await fold(weir, flood(other, 25));
    await fold(
      weir,
      flood(other, 5000)
        .map((call) => ({ ...call, code: 'key_unknown' }))
        .slice(0, 20),
    );
    await weir.app.get(RefusalRetention).run(25);
    const trimmed = await log({ tenantId: other, code: 'scope_missing' });
    expect(trimmed.items.map(({ at }) => at)).toEqual(Array(25).fill(from));
    expect(trimmed.droppedThrough).toBeDefined();
    expect(await log({ tenantId: other, from })).not.toHaveProperty('droppedThrough');
  });

  it('shows unknown keys for the platform and for a tenant, and keeps the log for 7 days', async () => {
    weir.clock.advance(8 * DAY);
    const tenantId = await newTenant();
    const unknown: Facts = { code: 'key_unknown', labels: { user: 'a' }, cost: { junk: 1 } };
    await fold(weir, [
      { ...unknown, count: 20 },
      { ...unknown, tenantId, count: 3 },
    ]);
    const range = { from: iso(weir.clock.nowMs() - MINUTE) };
    const logged = [
      { code: 'key_unknown', tenantId, keyId: null, count: 3, labels: { user: 'a' } },
      { code: 'key_unknown', tenantId: null, count: 20 },
    ];

    for (const [advanceMs, items] of [
      [0, logged],
      [6 * DAY, logged],
      [40 * DAY, []],
    ] as const) {
      weir.clock.advance(advanceMs);
      await compact(weir);
      expect((await log({})).items).toMatchObject(items);
      expect(await report(weir, { ...range, groupBy: 'tenant' })).toMatchObject({
        totals: { rejectedBy: { key_unknown: 23 } },
        groups: [
          { id: null, rejected: 20 },
          { id: tenantId, rejected: 3 },
        ],
      });
      expect(
        (await report(weir, { ...range, tenantId }, '/v1/usage/refusals')).items,
      ).toMatchObject([{ code: 'key_unknown', count: 3 }]);
    }
    const { rows } = await query(
      weir,
      `SELECT FROM refusal_log UNION ALL SELECT FROM label_nodes UNION ALL SELECT FROM label_quarters
       UNION ALL SELECT FROM tenant_meters WHERE meter = 'junk'`,
    );
    expect(rows).toEqual([]);
  });
});
