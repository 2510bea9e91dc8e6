-- Lists the running budgets of a page of accounts.
--
-- ARGV[2]  'owners' or 'detached'
-- ARGV[3]  where the last page stopped, or 0
-- Answers  {where this one stopped, {account id, balance id, endMs, used, granted, rolled, restartMs}...}

local isDetached = ARGV[2] == 'detached'
local page = call('HSCAN', isDetached and DETACHED or STATE, ARGV[3], 'COUNT', 500)
local reply, fields = { page[1] }, page[2]
for index = 1, #fields, 2 do
  local accountId = fields[index]
  if string.sub(accountId, 1, 1) ~= '#' then
    for id, tally in pairs(readAccount(accountId, fields[index + 1], isDetached).balances) do
      if tally.endMs and tally.endMs > now then
        local rolled, restartMs = tally.rolled or 0, tally.restartMs or 0
        reply[#reply + 1] = { accountId, id, tally.endMs, tally.used, tally.granted, rolled, restartMs }
      end
    end
  end
end
return reply
