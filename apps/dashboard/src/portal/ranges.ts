export const RANGES = {
  'This billing month': { period: 'current', interval: 'day' },
  'Last billing month': { period: 'previous', interval: 'day' },
  'Last 24 hours': { period: undefined, interval: 'hour' },
} as const;
export type Range = keyof typeof RANGES;
