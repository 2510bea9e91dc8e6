import type { CallFacts } from '@weir/engine';
import { booksOf } from '../../src/books';
import { Database } from '../../src/platform/postgres/database';
import { inTransaction } from '../../src/platform/postgres/transaction';
import { Settings } from '../../src/platform/settings';
import type { Weir } from '../harness';

export type Facts = Omit<Partial<CallFacts>, 'cost'> & { cost?: Record<string, number> };

/** Writes calls into the books as a fold does, for more of them, or older ones, than could be made. */
export function fold(weir: Weir, calls: Facts[]) {
  const pool = weir.app.get(Database).pools.reports;
  const books = booksOf(weir.app.get(Settings), pool, () => weir.clock.nowMs()).open();
  for (const { cost, ...call } of calls) {
    const facts = {
      atMs: weir.clock.nowMs(),
      tenantId: '',
      keyId: '',
      planId: '',
      planVersion: 0,
      code: 'ok',
      count: 1,
      isCall: true,
      cost: new Map(
        Object.entries({ ...(call.code !== 'reservation_expired' && { permits: 1 }), ...cost }),
      ),
      restartMs: 0,
      isCharged: (call.code ?? 'ok') === 'ok',
      shadowRefusals: [],
      postings: [],
      degraded: false,
      ...call,
    } as CallFacts;
    for (const book of books) book.add(facts);
  }
  return inTransaction(pool, async (client) => {
    for (const book of books) await book.write(client);
  });
}
