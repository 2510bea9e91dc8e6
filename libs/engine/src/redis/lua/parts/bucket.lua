-- The token bucket of rules/bucket.ts, with every product kept below 2^53.

local CEILING = 999999999999999
local NEVER = CEILING
local EXACT_BELOW = 9007199254740992

local function addPermits(bucket, permits)
  local level = bucket.level + permits
  if level >= bucket.capacity then
    bucket.level, bucket.fraction = bucket.capacity, 0
  else
    bucket.level = level < -CEILING and -CEILING or level
  end
end

-- The whole permits gained in elapsedMs, and the fraction left. Inexact only far above any capacity.
local function gain(bucket, elapsedMs)
  local interval, refill = bucket.intervalMs, bucket.refill
  local restMs, restRefill = elapsedMs % interval, refill % interval
  local parts = restMs * restRefill + bucket.fraction
  local fraction = parts % interval
  local whole = (elapsedMs - restMs) / interval * refill
    + restMs * ((refill - restRefill) / interval)
    + (parts - fraction) / interval
  return whole, fraction
end

local function refillUntil(bucket, atMs)
  if atMs > bucket.atMs then
    local whole, fraction = gain(bucket, atMs - bucket.atMs)
    bucket.atMs, bucket.fraction = atMs, fraction
    addPermits(bucket, whole)
  end
end

local function updateBucket(bucket, size, editedAtMs)
  if
    bucket.capacity ~= size.capacity
    or bucket.refill ~= size.refill
    or bucket.intervalMs ~= size.intervalMs
  then
    refillUntil(bucket, min(editedAtMs, now))
    local growth = max(0, size.capacity - bucket.capacity)
    bucket.fraction = floor(bucket.fraction * size.intervalMs / bucket.intervalMs)
    bucket.capacity, bucket.refill, bucket.intervalMs = size.capacity, size.refill, size.intervalMs
    addPermits(bucket, growth)
  end
  refillUntil(bucket, now)
end

local function msUntilPermits(bucket, permits)
  local missing = permits - bucket.level
  if missing <= 0 then
    return 0
  end
  local parts = missing * bucket.intervalMs
  local refillMs = math.ceil((parts - bucket.fraction) / bucket.refill)
  if parts >= EXACT_BELOW and refillMs < 2 * CEILING then
    -- Rounding left the estimate a step or two out; gain is exact.
    while gain(bucket, refillMs) < missing do
      refillMs = refillMs + 1
    end
    while gain(bucket, refillMs - 1) >= missing do
      refillMs = refillMs - 1
    end
  end
  return min(CEILING, refillMs + (bucket.atMs - now))
end
