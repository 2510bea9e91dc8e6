export const bucket = (capacity: number, refill: number, intervalMs: number, fields = {}) => ({
  name: 'rate',
  kind: 'bucket',
  capacity,
  refill,
  intervalMs,
  ...fields,
});

export const budget = (amount: number, period = 'month', fields = {}) => ({
  name: 'allowance',
  kind: 'budget',
  amount,
  period,
  ...fields,
});

export const concurrency = (max: number, fields = {}) => ({
  name: 'slots',
  kind: 'concurrency',
  max,
  ...fields,
});
