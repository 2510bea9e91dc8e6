-- Rebuilds damaged accounts. Their buckets start full.
--
-- ARGV[2]  the revision that the totals are of
-- ARGV[3]  the ids of accounts that may be damaged
-- ARGV[4]  their budgets' totals, as adjustments
-- ARGV[5]  their tenant's id
-- Answers  how many were damaged

if not isTrusted() or marker.fence ~= tonumber(ARGV[2]) then
  return redis.error_reply('ERR the shard has moved on since these totals')
end

local repaired, count = {}, 0
for _, accountId in ipairs(cjson.decode(ARGV[3])) do
  local account = accountOf(accountId)
  if account.isDamaged then
    account.isDamaged = false
    repaired[accountId], count = true, count + 1
  end
end
for _, total in ipairs(cjson.decode(ARGV[4])) do
  if repaired[total.accountId] then
    adjust(total)
  end
end

local tenantId = ARGV[5]
local names = count > 0 and openHoldNames(tenantId, NEVER, -1) or {}
for _, name in ipairs(names) do
  local hold = findRecord(string.match(name, '%S+$'))
  for _, share in ipairs(hold and hold.shares or {}) do
    if repaired[share.accountId] then
      holdAgain(share)
    end
  end
end
if repaired[tenantId] then
  accounts[tenantId].holdCount = #names
  setNextExpiry(tenantId, now)
end
saveAccounts()
saveRecords()
return count
