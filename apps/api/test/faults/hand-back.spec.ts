import { budget } from '@weir/testing/limits';
import { Directory } from '../../src/catalog/directory/directory.service';
import { CheckCall } from '../../src/decisions/calls';
import { Fallback } from '../../src/decisions/outages/fallback.service';
import { Ledger } from '../../src/sync/ledger.service';
import { startWeir } from '../harness';

// The wait is a minute long, so a call that waited for Postgres would time the test out.
it("decides other tenants' calls at once while an outage's charges wait for Postgres", async () => {
  const weir = await startWeir({ env: { WEIR_REDIS_TIMEOUT_MS: '60000' } });
  const limits = [budget(10)];
  const degraded = await weir.api.createKey({ limits }, { onOutage: 'local' });
  const other = await weir.api.createKey({ limits });
  for (const key of [degraded, other]) await weir.api.post('/v1/check', { key: key.secret });

  const ledger = weir.app.get(Ledger);
  const foldDegraded = ledger.foldDegraded.bind(ledger);
  let answer;
  const silence = new Promise((resolve) => (answer = resolve));
  jest
    .spyOn(ledger, 'foldDegraded')
    .mockImplementation((...all) => silence.then(() => foldDegraded(...all)));
  const call = new CheckCall({ key: degraded.secret, cost: 4 });
  const subject = weir.app.get(Directory).cache.subject(call.reference);
  const operation = call.operationFor(subject, weir.clock.nowMs());
  const shard = weir.stores.REDIS_URL ? 'main' : 'memory';
  await weir.app.get(Fallback).decide(shard, [{ index: 0, subject, operation }], []);

  await weir.api.post('/v1/check', { key: other.secret }).expect(200);
  const waiting = weir.api.post('/v1/check', { key: degraded.secret }).then(({ body }) => body);
  answer();
  expect((await waiting).limits[0].remaining).toBe(4);
  await weir.stop();
}, 45_000);
