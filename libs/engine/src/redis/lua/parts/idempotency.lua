-- The first allowed outcome of each idempotency key, as in memory/idempotency.ts.

local MEMO_SLACK_MS = 3600000

local memoIds = {}

-- A memo is the terms that an outcome was decided by, stored once for all records that share them.
local function keepMemo(text, keepUntilMs)
  memoIds[text] = memoIds[text] or 'memo:' .. string.sub(redis.sha1hex(text), 1, 20)
  local memo = findRecord(memoIds[text])
  if not memo or memo.keepUntilMs < keepUntilMs then
    putTimedRecord(memoIds[text], { text = text, keepUntilMs = keepUntilMs + MEMO_SLACK_MS })
  end
  return memoIds[text]
end

-- `first` is a KeyRecord of rules/call-record.ts.
local function remember(first, wasRepeated)
  finishRecord('key:' .. first.id, {
    state = first.state,
    fingerprint = first.fingerprint,
    keepUntilMs = first.keepUntilMs,
    atMs = first.atMs,
    memoId = keepMemo(first.memo, first.keepUntilMs),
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
