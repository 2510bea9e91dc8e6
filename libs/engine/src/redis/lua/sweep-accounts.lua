-- Looks over a page of accounts for balances at rest, as in memory/accounts.ts.
--
-- ARGV[2]  'owners' or 'detached'
-- ARGV[3]  about how many to look at
-- Answers  how many balances it dropped

local DAY_MS = 86400000
local LAPSED_GRANT_MS = 49 * 3600000
local isDetached = ARGV[2] == 'detached'
-- An owner's bucket is kept well past filling, in case an edit has slowed its refill since.
local bucketRestMs = isDetached and 0 or 32 * DAY_MS
local tallyRestMs = isDetached and 0 or DAY_MS

if not isTrusted() then
  return 0
end

local function isAtRest(balance, isGrant)
  if not balance.level then
    local isUnused = (isDetached or balance.endMs == NEVER) and balance.used == 0 and balance.granted == 0
    local restMs = isGrant and LAPSED_GRANT_MS or tallyRestMs
    return balance.held == 0 and (isUnused or balance.endMs <= now - restMs)
  end
  local idleMs = now - bucketRestMs - balance.atMs
  return idleMs >= 0 and balance.level + gain(balance, idleMs) >= balance.capacity
end

-- What a month or year left may roll over, however long its owner stays away.
local function mayRollOver(id, balance)
  local period = string.match(id, '^[^:]*:[^:]*:(%a+)')
  return (period == 'month' or period == 'year') and balance.endMs > 0
end

-- All processes go on from the same place, so none repeats another's look.
local cursorField = '#swept:' .. ARGV[2]
local cursor = call('HGET', STATE, cursorField) or '0'
local page = call('HSCAN', isDetached and DETACHED or STATE, cursor, 'COUNT', ARGV[3])
local fields, dropped = page[2], 0
for index = 1, #fields, 2 do
  local accountId = fields[index]
  if string.sub(accountId, 1, 1) ~= '#' and not accounts[accountId] then
    local account = readAccount(accountId, fields[index + 1], isDetached)
    local balances, isChanged = account.balances, false
    for id, balance in pairs(balances) do
      if isAtRest(balance, account.source == GRANT) and not mayRollOver(id, balance) then
        balances[id], isChanged = nil, true
        dropped = dropped + 1
      end
    end
    if not isChanged then
      accounts[accountId] = nil
    end
  end
end

saveAccounts()
if page[1] ~= cursor then
  call('HSET', STATE, cursorField, page[1])
end
return dropped
