import { DAY_MS } from '@weir/contracts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** The wait after each failed attempt, as Standard Webhooks advises: ten attempts over three days. */
const WAITS_MS = [
  5000,
  ...[5, 30].map((minutes) => minutes * MINUTE_MS),
  ...[2, 5, 10, 14, 20, 24].map((hours) => hours * HOUR_MS),
];
/** A wait is cut by up to this share, so that what failed together does not come again together. */
const JITTER = 0.1;

/** Undefined once a delivery has had its last attempt. */
export function retryWaitMs(attempts: number): number | undefined {
  const waitMs = WAITS_MS[attempts - 1];
  return waitMs && Math.round(waitMs * (1 - JITTER * Math.random()));
}

/** What a Retry-After header asks for, in seconds or as a date, up to a day. */
export function askedWaitMs(header: string = '', now: Date): number {
  const waitMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now.getTime();
  return waitMs > 0 ? Math.min(waitMs, DAY_MS) : 0;
}
