-- Reading and writing accounts. Each is read once, changed in Lua, and written by saveAccounts:
-- a script that fails midway does not roll back.
--
-- A key's or tenant's account is a field of STATE, with all its balances. A detached account is a
-- field of DETACHED with one balance, and its id is "<tenant> <limit name> <digest>". After the balance
-- comes its source: a mark of who made it, nothing if that is not known, UNCOUNTED, or GRANT.

local pack, unpackFrom, concat = struct.pack, struct.unpack, table.concat
local HEADER = '<ddd' -- generation, nextExpiryMs, holdCount
local BALANCE = '<sBdddddd' -- balance id, 0 for a tally, 1 for a bucket or 2 for a tally and its leftover, then its fields
local LAYOUT = {
  leftover = '<ddd', -- endMs, max, left
  -- Of a detached account, known by their lengths. A tally's fields are followed by the generation,
  -- and then by any restartMs.
  tally = '<ddddd',
  tallyBytes = 40,
  bucket = '<dddddd',
  bucketBytes = 48,
  restarted = '<ddddddxxxxxxxx',
  restartedBytes = 56,
}
local DIGEST_LENGTH = 22
local SOURCE_LENGTH, UNCOUNTED = 7, '-' -- too short to make a tally as long as a bucket
local GRANT = '+' -- a grant that expires. It is not counted either, and outlasts its end
local MAX_ARGUMENTS = 4000 -- Lua's stack takes about 8000

local accounts, counts = {}, {}

local function isDetachedId(accountId)
  return string.find(accountId, ' ', 1, true) ~= nil
end

local function bucketOf(level, fraction, atMs, capacity, refill, intervalMs)
  return {
    level = level,
    fraction = fraction,
    atMs = atMs,
    capacity = capacity,
    refill = refill,
    intervalMs = intervalMs,
  }
end

-- A recovery restores every hold, and every budget that is not zero, so an earlier tally is empty.
local function tallyOf(used, held, granted, endMs, generation, rolled, restartMs)
  if generation ~= marker.generation then
    return { used = 0, held = 0, granted = 0, endMs = 0 }
  end
  local tally = { used = used, held = held, granted = granted, endMs = endMs }
  -- Left out when 0, as a fifth field doubles the table.
  if rolled and rolled > 0 then
    tally.rolled = rolled
  end
  if restartMs and restartMs > 0 then
    tally.restartMs = restartMs
  end
  return tally
end

local function unpackOwner(account, packed)
  local generation, nextExpiryMs, holdCount, position = unpackFrom(HEADER, packed)
  local balances, count = account.balances, 0
  while position <= #packed do
    local id, kind, a, b, c, d, e, f, nextPosition = unpackFrom(BALANCE, packed, position)
    if kind ~= 0 and kind ~= 2 and not (kind == 1 and d >= 1 and e >= 1 and f >= 1) then
      error('not a balance')
    end
    balances[id] = kind == 1 and bucketOf(a, b, c, d, e, f) or tallyOf(a, b, c, d, generation, e, f)
    if kind == 2 then
      a, b, c, nextPosition = unpackFrom(LAYOUT.leftover, packed, nextPosition)
      balances[id].leftover = generation == marker.generation and { endMs = a, max = b, left = c } or nil
    end
    position, count = nextPosition, count + 1
  end
  if generation == marker.generation then
    account.nextExpiryMs, account.holdCount = nextExpiryMs, holdCount
  elseif not (generation >= 0 and generation < marker.generation and generation % 1 == 0) then
    error('not a generation')
  end
  account.storedCount = count
end

local function unpackDetached(account, packed)
  local layout, bytes = LAYOUT.tally, LAYOUT.tallyBytes
  if #packed >= LAYOUT.restartedBytes then
    layout, bytes = LAYOUT.restarted, LAYOUT.restartedBytes
  elseif #packed >= LAYOUT.bucketBytes then
    layout, bytes = LAYOUT.bucket, LAYOUT.bucketBytes
  end
  local source = string.sub(packed, 1 + bytes)
  local isMark = source == '' or source == UNCOUNTED or source == GRANT
  assert(isMark or (#source == SOURCE_LENGTH and tonumber(source, 16)))
  local a, b, c, d, e, f = unpackFrom(layout, packed)
  account.balances[''] = layout == LAYOUT.bucket and bucketOf(a, b, c, d, e, f)
    or tallyOf(a, b, c, d, e, 0, layout == LAYOUT.restarted and f)
  account.source = source
end

-- Reads the accounts that `fetched` has packed. One that is damaged is left as it is, and must never
-- be taken for an unused one. They share a pcall, which costs as much as unpacking a balance.
local function readAccounts(accountIds, first, fetched, isDetached)
  local unpackAccount, index, account = isDetached and unpackDetached or unpackOwner, 0, nil
  local function readOn()
    while index < #fetched do
      index = index + 1
      local accountId, packed = accountIds[first + index - 1], fetched[index]
      if not accounts[accountId] then
        account = {
          balances = {},
          isDetached = isDetached,
          isStored = packed and true,
          isDamaged = false,
          storedCount = 0,
          nextExpiryMs = NEVER,
          holdCount = 0,
        }
        accounts[accountId] = account
        if packed then
          unpackAccount(account, packed)
        end
      end
    end
  end
  while not pcall(readOn) do
    account.isDamaged, account.balances = true, {}
  end
end

local function readAccount(accountId, packed, isDetached)
  readAccounts({ accountId }, 1, { packed }, isDetached)
  return accounts[accountId]
end

-- Fetches many accounts of one hash with few commands, before any of them is used.
local function preloadAccounts(hash, accountIds)
  for first = 1, #accountIds, MAX_ARGUMENTS do
    local last = min(#accountIds, first + MAX_ARGUMENTS - 1)
    readAccounts(accountIds, first, call('HMGET', hash, unpack(accountIds, first, last)), hash == DETACHED)
  end
end

local function accountOf(accountId)
  local account = accounts[accountId]
  if account then
    return account
  end
  local isDetached = isDetachedId(accountId)
  return readAccount(accountId, call('HGET', isDetached and DETACHED or STATE, accountId), isDetached)
end

local function sourceOf(ownerId)
  return ownerId and string.sub(redis.sha1hex(ownerId), 1, SOURCE_LENGTH) or ''
end

-- Detached accounts are counted by tenant and limit name, and by tenant.
local function groupOf(accountId)
  return '#' .. string.sub(accountId, 1, -DIGEST_LENGTH - 2)
end

local function tenantOf(accountId)
  return '#' .. string.match(accountId, '^%S*') .. '/'
end

-- One of those counts, or one source's part of it, after adding `step`.
local function countOf(counter, source, step)
  local field = source == '' and counter or counter .. ' ' .. source
  counts[field] = (counts[field] or tonumber(call('HGET', DETACHED, field)) or 0) + step
  return counts[field]
end

local function countInGroup(accountId, source, step)
  if source ~= UNCOUNTED and source ~= GRANT then
    for _, counter in ipairs({ groupOf(accountId), tenantOf(accountId) }) do
      countOf(counter, '', step)
      if source ~= '' then
        countOf(counter, source, step)
      end
    end
  end
end

local function isUnkept(account)
  return account.isDetached and not account.isStored and not account.isKept
end

-- A detached account is written only once it has been changed: refusals and reads create none.
local function keepAccount(accountId, account, source)
  account.isKept, account.source = true, source
  countInGroup(accountId, source, 1)
end

local function keepGrant(accountId, account)
  if not isUnkept(account) then
    countInGroup(accountId, account.source or '', -1)
  end
  keepAccount(accountId, account, GRANT)
end

local pieces = {}

local function packOwner(account)
  local count = 1
  pieces[1] = pack(HEADER, marker.generation, account.nextExpiryMs, account.holdCount)
  for id, b in next, account.balances do
    count = count + 1
    pieces[count] = b.level
        and pack(BALANCE, id, 1, b.level, b.fraction, b.atMs, b.capacity, b.refill, b.intervalMs)
      or pack(BALANCE, id, b.leftover and 2 or 0, b.used, b.held, b.granted, b.endMs, b.rolled or 0, b.restartMs or 0)
    if b.leftover then
      count = count + 1
      pieces[count] = pack(LAYOUT.leftover, b.leftover.endMs, b.leftover.max, b.leftover.left)
    end
  end
  return concat(pieces, '', 1, count)
end

local function packDetached(b)
  return b.level
      and pack(LAYOUT.bucket, b.level, b.fraction, b.atMs, b.capacity, b.refill, b.intervalMs)
    or b.restartMs and pack(LAYOUT.restarted, b.used, b.held, b.granted, b.endMs, marker.generation, b.restartMs)
    or pack(LAYOUT.tally, b.used, b.held, b.granted, b.endMs, marker.generation)
end

local function callInParts(command, hash, arguments)
  for first = 1, #arguments, MAX_ARGUMENTS do
    call(command, hash, unpack(arguments, first, min(#arguments, first + MAX_ARGUMENTS - 1)))
  end
end

local function saveAccounts()
  local owners, ownerCount, detached, dropped = {}, 0, {}, {}
  for id, account in next, accounts do
    if not account.isDetached then
      if account.holdCount > 0 or next(account.balances) then
        if not account.isDamaged then
          owners[ownerCount + 1], owners[ownerCount + 2] = id, packOwner(account)
          ownerCount = ownerCount + 2
        end
      elseif account.isStored and not account.isDamaged then
        call('HDEL', STATE, id)
      end
    elseif not account.isDamaged and not isUnkept(account) then
      if account.balances[''] then
        local packed = packDetached(account.balances['']) .. (account.source or '')
        detached[#detached + 1], detached[#detached + 2] = id, packed
      else
        dropped[#dropped + 1] = id
        countInGroup(id, account.source or '', -1)
      end
    end
  end
  for field, size in next, counts do
    if size > 0 then
      detached[#detached + 1], detached[#detached + 2] = field, digits(size)
    else
      dropped[#dropped + 1] = field
    end
  end
  callInParts('HSET', STATE, owners)
  callInParts('HSET', DETACHED, detached)
  callInParts('HDEL', DETACHED, dropped)
end
