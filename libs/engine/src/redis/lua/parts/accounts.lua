-- The balances of keys and tenants, as in memory/accounts.ts. Each account is read once, changed
-- in Lua, and written by saveAccounts: a script that fails midway does not roll back.

local pack, unpackFrom, concat = struct.pack, struct.unpack, table.concat
local HEADER = '<ddI4I4' -- epoch, nextExpiryMs, holdCount, recordCount
local BALANCE = '<sBdddddd' -- balance id, 1 for a bucket, then its fields
local TALLY_CEILING = 4 * CEILING
local MAX_BALANCES = 64
local FREE_ALL_HOLDS = -1 -- as a tenant's nextExpiryMs

local accounts = {}

local function boundedSum(total, amount)
  local sum = total + amount
  return sum > TALLY_CEILING and TALLY_CEILING or sum < -TALLY_CEILING and -TALLY_CEILING or sum
end

local function startPeriod(tally, endMs)
  tally.used, tally.granted, tally.endMs = 0, 0, endMs
end

local function emptyTally()
  return { used = 0, held = 0, granted = 0, endMs = 0 }
end

local function readAccount(ownerId, packed)
  local balances, count = {}, 0
  local epoch, nextExpiryMs, holdCount, recordCount, position = 0, NEVER, 0, 0, 1
  if packed then
    epoch, nextExpiryMs, holdCount, recordCount, position = unpackFrom(HEADER, packed)
    -- A recovery restored every budget that was not zero. It also frees every hold, as a
    -- rollback may have brought back some that were closed.
    local isRecovered = epoch ~= marker.epoch
    if isRecovered and holdCount > 0 then
      nextExpiryMs = FREE_ALL_HOLDS
    end
    while position <= #packed do
      local id, isBucket, a, b, c, d, e, f, nextPosition = unpackFrom(BALANCE, packed, position)
      if isBucket == 1 then
        balances[id] = { level = a, fraction = b, atMs = c, capacity = d, refill = e, intervalMs = f }
      elseif isRecovered then
        balances[id] = { used = 0, held = b, granted = 0, endMs = 0 }
      else
        balances[id] = { used = a, held = b, granted = c, endMs = d }
      end
      position, count = nextPosition, count + 1
    end
  end
  local account = {
    balances = balances,
    storedCount = count,
    nextExpiryMs = nextExpiryMs,
    holdCount = holdCount,
    recordCount = recordCount,
    isStored = packed and true,
  }
  accounts[ownerId] = account
  return account
end

-- Reads many accounts with one command, before any of them is used.
local function preloadAccounts(ownerIds)
  if #ownerIds > 0 then
    local packed = call('HMGET', STATE, unpack(ownerIds))
    for index = 1, #ownerIds do
      readAccount(ownerIds[index], packed[index])
    end
  end
end

local function accountOf(ownerId)
  return accounts[ownerId] or readAccount(ownerId, call('HGET', STATE, ownerId))
end

-- Keeps renaming limits from growing an account without end.
local function dropSurplus(account, inForce)
  if account.storedCount > MAX_BALANCES then
    local kept = {}
    for _, term in ipairs(inForce) do
      kept[term.balanceId] = account.balances[term.balanceId]
    end
    account.balances, account.storedCount = kept, #inForce
  end
end

local function balanceOf(account, term, editedAtMs)
  local balance = account.balances[term.balanceId]
  if term.kind == 'bucket' then
    if balance then
      updateBucket(balance, term, editedAtMs)
      return balance
    end
    balance = {
      level = term.capacity,
      fraction = 0,
      atMs = now,
      capacity = term.capacity,
      refill = term.refill,
      intervalMs = term.intervalMs,
    }
  else
    balance = balance or emptyTally()
    if balance.endMs <= now and term.kind == 'budget' then
      startPeriod(balance, term.endMs)
    end
  end
  account.balances[term.balanceId] = balance
  return balance
end

local function adjust(adjustment)
  local account = accountOf(adjustment.ownerId)
  if adjustment.kind == 'forget' then
    account.balances = {}
    return
  end

  local balance = account.balances[adjustment.balanceId]
  if adjustment.kind == 'bucket' then
    balance = balance or adjustment.initial
    if balance then
      addPermits(balance, max(adjustment.permits, -max(0, balance.level)))
    end
  else
    balance = balance or emptyTally()
    if balance.endMs < adjustment.periodEndMs then
      startPeriod(balance, adjustment.periodEndMs)
    end
    if balance.endMs == adjustment.periodEndMs then
      balance.used = boundedSum(balance.used, adjustment.used)
      balance.granted = boundedSum(balance.granted, adjustment.granted)
    end
  end
  account.balances[adjustment.balanceId] = balance
end

local pieces = {}

local function packAccount(account)
  local count = 1
  pieces[1] =
    pack(HEADER, marker.epoch, account.nextExpiryMs, account.holdCount, account.recordCount)
  for id, b in next, account.balances do
    count = count + 1
    pieces[count] = b.level
        and pack(BALANCE, id, 1, b.level, b.fraction, b.atMs, b.capacity, b.refill, b.intervalMs)
      or pack(BALANCE, id, 0, b.used, b.held, b.granted, b.endMs, 0, 0)
  end
  return concat(pieces, '', 1, count)
end

local function saveAccounts()
  local fields, count = {}, 0
  for ownerId, account in next, accounts do
    if account.recordCount > 0 or next(account.balances) then
      fields[count + 1], fields[count + 2] = ownerId, packAccount(account)
      count = count + 2
    elseif account.isStored then
      call('HDEL', STATE, ownerId)
    end
  end
  -- Lua's stack takes about 8000 arguments.
  for first = 1, count, 4000 do
    call('HSET', STATE, unpack(fields, first, min(count, first + 3999)))
  end
end
