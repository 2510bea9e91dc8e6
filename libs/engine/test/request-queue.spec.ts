import { RequestQueue } from '../src/redis/request-queue';

const waiting = (tenantId: string, size: number) => ({
  request: { operations: Array(size).fill({ tenant: { id: tenantId } }), revision: () => 0 },
  resolve() {},
});

it("serves another tenant after at most one of a tenant's large batches", () => {
  const queue = new RequestQueue();
  for (let count = 0; count < 10; count++) queue.add(waiting('bulk', 1000));
  const single = waiting('other', 1);
  queue.add(single);
  expect(queue.take()).toHaveLength(1);
  expect(queue.take()[0]).toBe(single);
});

it('refuses only the tenant whose line is full', () => {
  const queue = new RequestQueue();
  const accepted = Array.from({ length: 21 }, () => queue.add(waiting('bulk', 1000)));
  expect(accepted.indexOf(false)).toBe(20);
  expect(queue.add(waiting('other', 1000))).toBe(true);
});
