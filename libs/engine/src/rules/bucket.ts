import { CEILING } from './amounts';

export interface BucketSize {
  capacity: number;
  refill: number;
  intervalMs: number;
}

/** Holds `level + fraction / intervalMs` permits at `atMs`. A negative level is debt. */
export interface Bucket extends BucketSize {
  level: number;
  fraction: number;
  atMs: number;
}

export function fullBucket({ capacity, refill, intervalMs }: BucketSize, atMs: number): Bucket {
  return { level: capacity, fraction: 0, atMs, capacity, refill, intervalMs };
}

/** Adds permits up to the capacity, or takes them if negative. */
export function addPermits(bucket: Bucket, permits: number): void {
  bucket.level = Math.max(-CEILING, Math.min(bucket.capacity, bucket.level + permits));
  if (bucket.level === bucket.capacity) bucket.fraction = 0;
}

/** Time that was already credited, as after a clock steps back, gains nothing. */
export function refillUntil(bucket: Bucket, atMs: number): void {
  if (atMs <= bucket.atMs) return;
  const elapsedMs = atMs - bucket.atMs;
  const parts = elapsedMs * bucket.refill + bucket.fraction;
  bucket.atMs = atMs;
  if (Number.isSafeInteger(parts)) {
    bucket.fraction = parts % bucket.intervalMs;
    addPermits(bucket, (parts - bucket.fraction) / bucket.intervalMs);
  } else {
    const exactParts = BigInt(elapsedMs) * BigInt(bucket.refill) + BigInt(bucket.fraction);
    bucket.fraction = Number(exactParts % BigInt(bucket.intervalMs));
    addPermits(bucket, Number(exactParts / BigInt(bucket.intervalMs)));
  }
}

/** Brings a bucket to `nowMs` and to `size`, refilling at its old rate up to `editedAtMs`. */
export function updateBucket(
  bucket: Bucket,
  size: BucketSize,
  editedAtMs: number,
  nowMs: number,
): void {
  const { capacity, refill, intervalMs } = size;
  if (
    bucket.capacity !== capacity ||
    bucket.refill !== refill ||
    bucket.intervalMs !== intervalMs
  ) {
    refillUntil(bucket, Math.min(editedAtMs, nowMs));
    const growth = Math.max(0, capacity - bucket.capacity);
    bucket.fraction = Math.floor((bucket.fraction * intervalMs) / bucket.intervalMs);
    Object.assign(bucket, { capacity, refill, intervalMs });
    addPermits(bucket, growth);
  }
  refillUntil(bucket, nowMs);
}

/** How long until an updated bucket holds `permits`, rounded up. */
export function msUntilPermits(bucket: Bucket, permits: number, nowMs: number): number {
  const missing = permits - bucket.level;
  if (missing <= 0) return 0;
  const parts = missing * bucket.intervalMs;
  let refillMs: number;
  if (Number.isSafeInteger(parts)) {
    refillMs = Math.ceil((parts - bucket.fraction) / bucket.refill);
  } else {
    const exactParts = BigInt(missing) * BigInt(bucket.intervalMs) - BigInt(bucket.fraction);
    refillMs = Number((exactParts - 1n) / BigInt(bucket.refill) + 1n);
  }
  return Math.min(CEILING, refillMs + (bucket.atMs - nowMs));
}
