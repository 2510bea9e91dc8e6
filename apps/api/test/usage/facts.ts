import type { CallFacts } from '@weir/engine';
import { openReportBooks } from '../../src/books';
import { Database, inTransaction } from '../../src/platform/postgres/database';
import type { Weir } from '../harness';

export type Facts = Omit<Partial<CallFacts>, 'cost'> & { cost?: Record<string, number> };

/** Writes calls into the books as a fold does, for more of them, or older ones, than could be made. */
export function fold(weir: Weir, calls: Facts[]) {
  const books = openReportBooks(['ip', 'path']);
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
      cost: new Map(Object.entries({ permits: 1, ...cost })),
      isCharged: (call.code ?? 'ok') === 'ok',
      shadowRefusals: [],
      postings: [],
      degraded: false,
      ...call,
    } as CallFacts;
    for (const book of books) book.add(facts);
  }
  return inTransaction(weir.app.get(Database).pools.ledger, async (client) => {
    for (const book of books) await book.write(client);
  });
}
