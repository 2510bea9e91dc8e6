-- The first allowed outcome of each idempotency key, as in memory/idempotency.ts.

local memoIds, keptMemos = { brief = {}, lasting = {} }, {}

-- A memo is the terms that an outcome was decided by, stored once for all records that share them.
-- Each script that needs it queues it again, so it is dropped with the last of them.
local function keepMemo(first)
  local text, queue = first.memo, queueFor(first.keepUntilMs - first.atMs)
  local id = memoIds[queue][text] or 'memo:' .. string.sub(redis.sha1hex(queue .. text), 1, 20)
  memoIds[queue][text] = id
  if not keptMemos[id] then
    keptMemos[id] = { text = text, atMs = first.atMs, keepUntilMs = first.keepUntilMs }
    finishRecord(id, keptMemos[id])
  end
  keptMemos[id].keepUntilMs = max(keptMemos[id].keepUntilMs, first.keepUntilMs)
  return id
end

-- `first` is a KeyRecord of rules/call-record.ts.
local function remember(first, wasRepeated)
  finishRecord('key:' .. first.id, {
    state = first.state,
    fingerprint = first.fingerprint,
    keepUntilMs = first.keepUntilMs,
    atMs = first.atMs,
    memoId = keepMemo(first),
    outcome = cmsgpack.pack(first.outcome),
    reservationId = first.reservationId,
    wasRepeated = wasRepeated,
  })
end

-- Takes in what Postgres has of a key. It cannot tell whether a retry was answered with it.
local function restoreKey(stored)
  local known = findRecord('key:' .. stored.id)
  local isUndone = known and stored.state == 'undone' and stored.atMs == known.atMs
  if not known or known.keepUntilMs <= now or isUndone then
    remember(stored, true)
  elseif known.memoId and not findRecord(known.memoId) then
    keepMemo(stored)
  end
end

-- Takes in an adjustment of any kind.
local function takeIn(adjustment)
  if adjustment.kind == 'key' then
    restoreKey(adjustment)
  elseif adjustment.kind == 'hold' then
    restoreHold(adjustment)
  else
    adjust(adjustment)
  end
end
