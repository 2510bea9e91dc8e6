-- Holds and other records, as in memory/holds.ts. Nothing is written until saveRecords.

local records, changedRecords, laterCommands = {}, {}, {}

local function later(...)
  laterCommands[#laterCommands + 1] = { ... }
end

local function findRecord(id)
  if records[id] == nil then
    local packed = call('HGET', RECORDS, id)
    records[id] = packed and cmsgpack.unpack(packed)
  end
  return records[id]
end

-- Replaces a record, or deletes it if given false.
local function putRecord(id, record)
  records[id], changedRecords[id] = record, true
end

-- When the sweep must next look at a record.
local function dueMs(record)
  return record.state == 'open' and record.expiresAtMs or record.keepUntilMs
end

local function countRecord(record, step)
  if record.tenantId then
    local account = accountOf(record.tenantId)
    account.recordCount = max(0, account.recordCount + step)
  end
end

local function addRecord(id, record)
  if not findRecord(id) then
    countRecord(record, 1)
    later('ZADD', DUE, digits(dueMs(record)), id)
  end
  putRecord(id, record)
end

local function dropRecord(id, record)
  countRecord(record, -1)
  later('ZREM', DUE, id)
  putRecord(id, false)
end

local function saveRecords()
  for id in next, changedRecords do
    if records[id] then
      call('HSET', RECORDS, id, cmsgpack.pack(records[id]))
    else
      call('HDEL', RECORDS, id)
    end
  end
  for _, command in ipairs(laterCommands) do
    call(unpack(command))
  end
end

local SETTLE_WINDOW_MS = 86400000

local function addHold(tenantId, reference, hold)
  hold.tenantId = tenantId
  hold.keepUntilMs = max(reference.settleByMs, hold.expiresAtMs + SETTLE_WINDOW_MS)
  addRecord('hold:' .. reference.id, hold)
  return hold
end

-- Stands in for a hold that Redis does not have, as one that has expired.
local function addLostHold(tenantId, reference)
  return addHold(tenantId, reference, { state = 'expired', expiresAtMs = 0, shares = {} })
end

local function openHoldName(tenantId, expiresAtMs, id)
  return string.format('%s %015.0f %s', tenantId, expiresAtMs, id)
end

local function listHold(id, hold)
  local account = accountOf(hold.tenantId)
  account.holdCount = account.holdCount + 1
  account.nextExpiryMs = min(account.nextExpiryMs, hold.expiresAtMs)
  later('ZADD', OPEN_HOLDS, 0, openHoldName(hold.tenantId, hold.expiresAtMs, id))
end

local function unlistHold(id, hold)
  local account = accountOf(hold.tenantId)
  account.holdCount = max(0, account.holdCount - 1)
  later('ZREM', OPEN_HOLDS, openHoldName(hold.tenantId, hold.expiresAtMs, id))
end

-- Gives back whatever the hold still has.
local function closeHold(id, hold, state)
  for _, share in ipairs(hold.shares) do
    local balance = accountOf(share.ownerId).balances[share.balanceId]
    if balance and balance.level then
      addPermits(balance, share.amount)
    elseif balance then
      balance.held = max(0, balance.held - share.amount)
    end
    share.amount = 0
  end
  if hold.state == 'open' then
    unlistHold(id, hold)
  end
  hold.state = state
  if state ~= 'expired' then
    hold.shares, hold.cost = {}, nil
  end
  putRecord(id, hold)
end

-- Runs before any of the tenant's holds is changed, so OPEN_HOLDS is up to date.
local function expireDueHolds(tenantId, account)
  if now < account.nextExpiryMs then
    return
  end
  local dueBeforeMs = account.nextExpiryMs == FREE_ALL_HOLDS and NEVER or now + 1
  local first, notDue = '[' .. tenantId .. ' ', '(' .. openHoldName(tenantId, dueBeforeMs, '')
  for _, name in ipairs(call('ZRANGEBYLEX', OPEN_HOLDS, first, notDue)) do
    local id = string.match(name, '%S+$')
    local hold = findRecord(id)
    if hold then
      closeHold(id, hold, 'expired')
    end
  end
  local soonest = call('ZRANGEBYLEX', OPEN_HOLDS, notDue, '(' .. tenantId .. '!', 'LIMIT', 0, 1)[1]
  account.nextExpiryMs = soonest and tonumber(string.match(soonest, ' (%d+) ')) or NEVER
end
