-- Expires some records, and looks over some accounts for balances at rest.
--
-- ARGV[2]  where the last look over the accounts stopped, or 0
-- Answers  {where this one stopped, 1 if more records are due}

local PAGE = 300
local DAY_MS = 86400000
-- A bucket is kept well past filling, in case an edit has slowed its refill since.
local BUCKET_REST_MS = 32 * DAY_MS

if not isTrusted() then
  return { 0, 0 }
end

local function isAtRest(balance)
  if not balance.level then
    return balance.held == 0 and balance.endMs <= now - DAY_MS
  end
  local idleMs = now - BUCKET_REST_MS - balance.atMs
  return idleMs >= 0 and balance.level + gain(balance, idleMs) >= balance.capacity
end

local dueIds = call('ZRANGEBYSCORE', DUE, '-inf', digits(now), 'LIMIT', 0, PAGE)
for _, id in ipairs(dueIds) do
  local record = findRecord(id)
  if record and record.state == 'open' then
    expireDueHolds(record.tenantId, accountOf(record.tenantId))
  end
  if record and dueMs(record) > now then
    later('ZADD', DUE, digits(dueMs(record)), id)
  else
    dropRecord(id, record or {})
  end
end

local page = call('HSCAN', STATE, ARGV[2], 'COUNT', PAGE)
local fields = page[2]
for index = 1, #fields, 2 do
  local ownerId = fields[index]
  if ownerId ~= '#' then
    local isChanged = accounts[ownerId] ~= nil
    local balances = (accounts[ownerId] or readAccount(ownerId, fields[index + 1])).balances
    for id, balance in pairs(balances) do
      if isAtRest(balance) then
        balances[id], isChanged = nil, true
      end
    end
    if not isChanged then
      accounts[ownerId] = nil
    end
  end
end

saveAccounts()
saveRecords()
return { tonumber(page[1]), #dueIds == PAGE and 1 or 0 }
