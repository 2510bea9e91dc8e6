-- Whether a new detached account may be kept, and where budgets were left out, as in memory/room.ts.

local NAME_ROOM, TENANT_ROOM = 2, 4

-- By slice: its record as it was before this script, or false.
local leftOutBefore = {}

local function isWithin(counter, source, room)
  return countOf(counter, source, 0) < room * marker.maxBalances - countOf(counter, '', 0)
end

local function hasRoom(accountId, source, isShadow)
  return isWithin(groupOf(accountId), source, NAME_ROOM)
    and isWithin(tenantOf(accountId), source, isShadow and NAME_ROOM or TENANT_ROOM)
end

local function isFull(accountId)
  return countOf(tenantOf(accountId), '', 0) >= TENANT_ROOM * (marker.maxBalances or NEVER)
end

local function sliceOf(accountId)
  return 'left-out:' .. tenantOf(accountId) .. string.sub(accountId, -DIGEST_LENGTH, 1 - DIGEST_LENGTH)
end

local function lastLeftOut(slice)
  if leftOutBefore[slice] == nil then
    leftOutBefore[slice] = findRecord(slice)
  end
  return leftOutBefore[slice]
end

local function leaveOut(accountId, untilMs)
  local slice = sliceOf(accountId)
  lastLeftOut(slice)
  local known = findRecord(slice)
  untilMs = max(untilMs, known and known.keepUntilMs or 0)
  putTimedRecord(slice, { epoch = marker.epoch, seq = recordSeq, keepUntilMs = untilMs })
end

-- For a change that is left out at once, which no look-up of this script can have.
local function outdate(accountId, untilMs)
  leaveOut(accountId, untilMs)
  leftOutBefore[sliceOf(accountId)] = { epoch = NEVER, seq = 0 }
end

-- If Postgres must be asked what a detached budget has used: the last entry that it needs for that.
local function mayLack(accountId, account)
  local tally = account.balances['']
  return (not tally or tally.endMs == 0) and lastLeftOut(sliceOf(accountId))
end
