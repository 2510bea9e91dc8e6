import { budget } from '@weir/testing/limits';
import { CallBook, type CallRecord, type JournalRecord } from '../src';
import { rigOn } from './rig';

const idempotency = { id: 'a', fingerprint: 'same', keepMs: 600_000 };

function ordersOf<Item>(items: Item[]): Item[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, index) =>
    ordersOf(items.toSpliced(index, 1)).map((rest) => [item, ...rest]),
  );
}

/** The same call as another engine decides it, and its undo. */
async function decidedAt(atMs: number) {
  const rig = await rigOn('memory', [budget(100)]);
  await rig.at(atMs).check(1, { idempotency });
  const [made] = rig.shard.journal();
  return [made, { ...made, undoId: `undo ${atMs}` }];
}

describe('a call that is decided more than once under its key', () => {
  it.each([
    ['twice', 2, 0, 1],
    ['once, and undone', 1, 1, 0],
    ['twice, and undone once', 2, 1, 1],
    ['twice, and undone twice', 2, 2, 0],
    ['three times, and undone twice', 3, 2, 1],
  ])('counts the same in any order: %s', async (_name, decisions, undos, calls) => {
    const records: JournalRecord[] = [];
    for (let index = 0; index < decisions; index++) {
      records.push(...(await decidedAt(index)).slice(0, index < undos ? 2 : 1));
    }
    for (const order of ordersOf(records)) {
      const stored = new Map<string, CallRecord>();
      const book = new CallBook(stored);
      const counted = order.filter((record) => book.admit(record));
      expect(counted.reduce((sum, { undoId }) => sum + (undoId ? -1 : 1), 0)).toBe(calls);
      // A retry is answered from a record that is `done`, and is then not charged.
      expect(stored.get('a').state).toBe(calls ? 'done' : 'undone');
    }
  });

  it('is remembered with the reservation that was not rolled back', async () => {
    const records: JournalRecord[] = [];
    for (const [atMs, reservationId] of ['first', 'retry'].entries()) {
      const rig = await rigOn('memory', [budget(100)]);
      await rig.at(atMs).reserve(1, 60_000, { idempotency, reservationId });
      records.push(...rig.shard.journal());
    }
    for (const order of ordersOf([...records, { ...records[0], undoId: 'undo' }])) {
      const stored = new Map<string, CallRecord>();
      const book = new CallBook(stored);
      for (const record of order) book.admit(record);
      expect(stored.get('a')).toMatchObject({ state: 'done', reservationId: 'retry' });
    }
  });

  it('charges only the later of two such holds at its expiry', async () => {
    const records: JournalRecord[] = [];
    for (const atMs of [0, 1]) {
      const rig = await rigOn('memory', [budget(100)]);
      await rig.at(atMs).reserve(1, 60_000, { idempotency, onExpiry: 'charge' });
      records.push(...rig.shard.journal());
    }
    for (const order of ordersOf(records)) {
      const stored = new Map<string, CallRecord>();
      const book = new CallBook(stored);
      for (const record of order) book.admit(record);
      const holds = records.map(({ operation }) => stored.get(operation.action.hold.id));
      expect(holds.map(({ costSoFar }) => costSoFar)).toEqual([{}, undefined]);
    }
  });
});

it('keeps the latest extension of a hold, in whatever order its entries are folded', async () => {
  const rig = await rigOn('memory', [budget(100)]);
  const hold = await rig.reserve(9, 60_000, { onExpiry: 'charge' });
  for (const atMs of [1, 2]) {
    rig.at(atMs);
    await hold.extend(atMs * 100_000);
  }
  const [made, first, second] = rig.shard.journal();
  first.operation.action.costSoFar = { permits: 3 };
  for (const order of ordersOf([made, first, second])) {
    const stored = new Map<string, CallRecord>();
    const book = new CallBook(stored);
    for (const record of order) book.admit(record);
    expect([...stored.values()]).toMatchObject([
      {
        state: 'open',
        onExpiry: 'charge',
        cost: { permits: 9 },
        costSoFar: { permits: 3 },
        expiresAtMs: second.outcome.expiresAtMs,
      },
    ]);
  }
});
