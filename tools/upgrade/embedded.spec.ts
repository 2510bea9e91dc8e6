import { embeddedStores, freshStores } from '../testing/stores';
import {
  caughtUp,
  killEveryProcess,
  launch,
  refusalOf,
  startRelease,
  startToday,
} from './installation';
import { buildReleases, FORMATS, releaseOf } from './releases';
import {
  expectCredentialsToWork,
  HOUR_MS,
  readBalances,
  readRecords,
  storeEverything,
} from './stored-data';

jest.setTimeout(240_000);
beforeAll(buildReleases, 600_000);
afterEach(killEveryProcess);

it.each(FORMATS)(
  'opens a data folder of format %i, though it and the conversion were killed',
  async (format) => {
    const stores = embeddedStores();
    const old = await startRelease(format, stores);
    const data = await storeEverything(old);
    const { key } = data;
    const reservation = { keyId: key.id, cost: 7, ttlMs: HOUR_MS };
    const hold = await old.api.post('/v1/reservations', reservation).expect(200);
    await caughtUp(old);
    const records = await readRecords(old.api, data, format);
    await old.stop('SIGKILL');
    const converting = launch(stores);
    await converting.printed(/Converting/);
    await converting.stop('SIGKILL');

    const weir = await startToday(stores);
    expect(await readRecords(weir.api, data, format)).toMatchObject(records);
    await weir.api.post(`/v1/keys/${key.id}/grants`, data.grant).expect(200);
    await weir.api
      .post(`/v1/reservations/${hold.body.reservationId}/settle`, { cost: 9 })
      .expect(200);
    await expectCredentialsToWork(weir, data);
    expect((await readBalances(weir.api, data))[`/v1/keys/${key.id}/balance`].limits).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'allowance', used: 2 + 9 + 3 }),
        expect.objectContaining({ name: 'credit', used: 100, granted: 900 }),
        expect.objectContaining({ name: 'shared', used: 40 + 2 + 9 + 3, granted: 70 }),
      ]),
    );
    expect(await weir.stop()).toBe(0);
    expect(await refusalOf(stores, ['serve'], releaseOf(format).bin)).toMatch(/later release/);
  },
);

it('moves a data folder of the first format into Postgres and Redis', async () => {
  const format = 1;
  const [folder, stores] = [embeddedStores(), await freshStores()];
  const old = await startRelease(format, folder);
  const data = await storeEverything(old);
  await caughtUp(old);
  const records = await readRecords(old.api, data, format);
  await old.stop();

  expect(await launch(stores, ['move', '--from', folder.WEIR_DATA_DIR]).exited).toBe(0);
  const weir = await startToday(stores);
  expect(await readRecords(weir.api, data, format)).toMatchObject(records);
  await expectCredentialsToWork(weir, data);
});
