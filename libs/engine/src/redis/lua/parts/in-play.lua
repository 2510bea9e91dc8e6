-- The balances of the operation in hand, as in memory/balances-in-play.ts, and the batch's outcomes.
-- Arrays that are reused, in place of a table for each slot, spare the garbage collector.

local MAX_SURPLUS = 64
local FITS, EXCEEDED, SKIPPED = 0, 1, 2
-- As STATUSES in rules/operation.ts. In a table, as a script may have only 200 locals.
local STATUS = {
  done = 0,
  refused = 1,
  repeated = 2,
  too_many_holds = 3,
  needs_lookup = 4,
  idempotency_conflict = 5,
  reservation_closed = 6,
  reservation_expired = 7,
  too_many_balances = 8,
  damaged = 9,
  needs_totals = 10,
  expiring = 11,
}

local slotCount = 0
local callerId -- the key, or the tenant of a call without one
local totalsLookup -- what Postgres has of its budgets, if that was asked
local isRoomFound -- for every new balance
local terms, balances, accountIds, waits, verdicts, amounts = {}, {}, {}, {}, {}, {}

-- Keeps renaming limits from growing an account without end. Credit is never dropped.
local function dropSurplus(account, ownerTerms)
  local inForce = ownerTerms.inForce or ownerTerms.limits
  if account.storedCount <= MAX_SURPLUS + #inForce then
    return
  end
  local isInForce, surplus = {}, {}
  for _, term in ipairs(inForce) do
    isInForce[term.balanceId] = true
  end
  for id, balance in next, account.balances do
    if not isInForce[id] and (balance.level or balance.granted <= 0) then
      surplus[#surplus + 1] = id
    end
  end
  if #surplus > MAX_SURPLUS then
    for _, id in ipairs(surplus) do
      account.balances[id] = nil
    end
  end
  account.storedCount = #inForce
end

local function balanceOf(account, term, editedAtMs)
  local balance = account.balances[term.balanceId]
  if not balance then
    local capacity = term.capacity
    balance = capacity and bucketOf(capacity, 0, now, capacity, term.refill, term.intervalMs)
      or emptyTally()
    account.balances[term.balanceId] = balance
  elseif term.capacity then
    updateBucket(balance, term, editedAtMs)
  end
  -- A grant has one period, which a settlement may draw on after its end.
  local isOver = term.amount and balance.endMs <= now and (not term.isGrant or balance.endMs == 0)
  if isOver or (term.restartMs and term.restartMs > (balance.restartMs or 0)) then
    startPeriod(balance, term.endMs, term.carry, term.restartMs)
  end
  return balance
end

-- As in memory/left-out.ts.
local function recallLeftOut(accountId, account)
  local last, lookup = mayLack(accountId, account), totalsLookup
  if not last then
    return true
  elseif not (lookup and lookup.revision == marker.fence and hasFolded(lookup, last.epoch, last.seq)) then
    return false
  end
  for _, total in ipairs(lookup.totals) do
    if total.accountId == accountId then
      local tally = account.balances[''] or emptyTally()
      tally.used, tally.granted, tally.endMs = total.used, total.granted, total.periodEndMs
      tally.restartMs = total.restartMs
      account.balances[''] = tally
    end
  end
  return true
end

-- Adds an owner's balances. `detachedIds` has the accounts of the operation's detached terms, after
-- `taken`. Answers how many of those are then taken, or nil and the status that stops the operation.
local function readBalances(ownerId, ownerTerms, editedAtMs, detachedIds, taken)
  local ownAccount, limits = accountOf(ownerId), ownerTerms.limits
  if ownAccount.isDamaged then
    return nil, STATUS.damaged
  elseif ownAccount.storedCount > MAX_SURPLUS then
    dropSurplus(ownAccount, ownerTerms)
  end
  for index = 1, #limits do
    local term, slot = limits[index], slotCount + index
    local accountId, account = ownerId, ownAccount
    if term.isDetached then
      taken = taken + 1
      accountId = detachedIds[taken]
      account = accountOf(accountId)
      if account.isDamaged then
        return nil, STATUS.damaged
      elseif term.amount and not term.isGrant and not recallLeftOut(accountId, account) then
        return nil, STATUS.needs_totals
      end
    end
    terms[slot], accountIds[slot], balances[slot] =
      term, accountId, balanceOf(account, term, editedAtMs)
    waits[slot], verdicts[slot], amounts[slot] = 0, FITS, 0
  end
  slotCount = slotCount + #limits
  return taken
end

local function isRoomFor(slot)
  local term = terms[slot]
  return not term.isCapped or hasRoom(accountIds[slot], sourceOf(callerId), term.isShadow)
end

-- Takes from a bucket, or adds to a tally's `field`: 'used', 'held' or 'granted'.
local function take(slot, amount, field)
  if amount ~= 0 then
    local balance = balances[slot]
    if balance.level then
      addPermits(balance, -amount)
    else
      balance[field] = boundedSum(balance[field], amount)
    end
    local accountId = accountIds[slot]
    if terms[slot].isGrant then
      keepGrant(accountId, accounts[accountId])
    elseif terms[slot].isDetached and isUnkept(accounts[accountId]) then
      if isRoomFound or isRoomFor(slot) then
        keepAccount(accountId, accounts[accountId], sourceOf(callerId))
      elseif balance.endMs then
        leaveOut(accountId, balance.endMs)
      end
    end
  end
end

-- False if an enforced limit needs a new balance past the cap. A shadow limit is then skipped.
local function findRoom()
  for slot = 1, slotCount do
    if amounts[slot] ~= 0 and isUnkept(accounts[accountIds[slot]]) and not isRoomFor(slot) then
      if not terms[slot].isShadow then
        verdicts[slot], waits[slot] = EXCEEDED, NEVER
        return false
      end
      verdicts[slot], waits[slot], amounts[slot] = SKIPPED, 0, 0
    end
  end
  isRoomFound = true
  return true
end

-- The batch's outcomes as one list of numbers, laid out as outcome-codec.ts describes.
local numbers, numberCount = {}, 0

local function writeOutcome(status, count, expiresAtMs, isCharged)
  local n = numberCount + 1
  if status == STATUS.done and count == 1 and not expiresAtMs and slotCount > 0 then
    numbers[n] = -1
  else
    numbers[n], numbers[n + 1], numbers[n + 2], numbers[n + 3] = status, count or 1, slotCount, expiresAtMs or 0
    n = n + 3
  end
  for slot = 1, slotCount do
    local b, charged = balances[slot], isCharged and amounts[slot] or 0
    local isUsual = waits[slot] == 0 and verdicts[slot] == FITS and charged >= 0
    if b.level then
      if isUsual and b.atMs == now then
        numbers[n + 1], numbers[n + 2], numbers[n + 3] = charged, b.level, b.fraction
        n = n + 3
      else
        numbers[n + 1], numbers[n + 2], numbers[n + 3] = -1 - verdicts[slot], waits[slot], charged
        numbers[n + 4], numbers[n + 5], numbers[n + 6] = b.level, b.fraction, b.atMs - now
        n = n + 6
      end
    else
      local term = terms[slot]
      local endMs, rolled = b.endMs - (term.endMs or 0), term.rolloverMax and b.rolled or 0
      if isUsual and b.held == 0 and b.granted == 0 and endMs == 0 and rolled == 0 then
        numbers[n + 1], numbers[n + 2] = charged, b.used
        n = n + 2
      else
        numbers[n + 1], numbers[n + 2], numbers[n + 3] = -1 - verdicts[slot], waits[slot], charged
        numbers[n + 4], numbers[n + 5], numbers[n + 6] = b.used, b.held, b.granted
        numbers[n + 7], numbers[n + 8] = endMs, rolled
        n = n + 8
      end
    end
  end
  numberCount = n
end
