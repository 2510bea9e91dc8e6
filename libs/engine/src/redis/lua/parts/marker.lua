-- Starts every script: a shard's keys, its time and its marker.
-- ARGV[1] is the time in Unix milliseconds, or empty for Redis's own.

local STATE = KEYS[1] -- hash: the marker, and an account for each key and tenant
local RECORDS = KEYS[2] -- hash: holds, idempotency keys, last replies, recent changes
local DUE = KEYS[3] -- sorted set: when to drop a reply or memo, or to expire a tenant's holds
local OPEN_HOLDS = KEYS[4] -- sorted set, by name: "<tenant> <expiry> <record id>"
local JOURNAL = KEYS[5] -- stream, with ids "<epoch>-<seq>"
local DETACHED = KEYS[6] -- hash: the balances of labels and expiring grants, and their counts
local QUEUES = { brief = KEYS[7], lasting = KEYS[8] } -- streams: finished records, oldest first

local call, floor, min, max = redis.call, math.floor, math.min, math.max

-- tostring and .. keep only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local time = call('TIME')
local realTimeUs = time[1] * 1000000 + time[2]
local now = tonumber(ARGV[1]) or floor(realTimeUs / 1000)

-- False for what is missing or damaged.
local function unpackTable(packed)
  if not packed then
    return false
  end
  local isRead, value = pcall(cmsgpack.unpack, packed)
  return isRead and type(value) == 'table' and value
end

-- recover.lua lists its fields. It shares a key with the accounts, so that nothing can drop them
-- and leave it.
local marker = unpackTable(call('HGET', STATE, '#'))
-- One without a generation, as an old backup of Redis may bring, counts as lost.
marker = marker and marker.generation and marker or false

local function saveMarker()
  call('HSET', STATE, '#', cmsgpack.pack(marker))
end

local function isTrusted()
  return marker and marker.ready
end

-- Whether a look-up was made with the journal folded through an entry.
local function hasFolded(lookup, epoch, seq)
  return lookup.epoch > epoch or (lookup.epoch == epoch and lookup.seq >= seq)
end

local function entryId(seq)
  return digits(marker.epoch) .. '-' .. digits(seq)
end
