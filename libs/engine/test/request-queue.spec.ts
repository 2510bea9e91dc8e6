import { RequestQueue } from '../src/redis/request-queue';

/** A request whose checks each meet `balances` of them. */
const waiting = (tenantId: string, checks: number, balances = 3, term = {}) => {
  const operation = {
    action: { verb: 'check' },
    tenant: { id: tenantId, terms: { limits: Array(balances).fill(term) } },
  };
  return { request: { operations: Array(checks).fill(operation), revision: () => 0 } };
};

it("serves another tenant after at most one of a tenant's costly requests", () => {
  const queue = new RequestQueue();
  for (let count = 0; count < 10; count++) queue.add(waiting('costly', 10, 119));
  const single = waiting('other', 1);
  queue.add(single);
  expect(queue.take()).toHaveLength(1);
  expect(queue.take()).toEqual([single]);
});

it('fills a script call by work, and not by count', () => {
  const taken = (balances: number, term?: object) => {
    const queue = new RequestQueue();
    for (let count = 0; count < 500; count++) queue.add(waiting('tenant', 1, balances, term));
    return queue.take().length;
  };
  expect([taken(3), taken(99), taken(5000)]).toEqual([300, 12, 1]);
  expect(taken(99, { per: ['user'] })).toBe(6);
});

it('refuses only the tenant whose line is full', () => {
  const queue = new RequestQueue();
  const accepted = Array.from({ length: 101 }, () => queue.add(waiting('bulk', 250)));
  expect(accepted.indexOf(false)).toBe(100);
  expect(queue.add(waiting('other', 250))).toBe(true);
});
