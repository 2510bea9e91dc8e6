-- What each verb does to the balances in hand, as in memory/decider.ts.
-- Each answers a status, and when the hold expires if it leaves one open.

local DONE, REFUSED, REPEATED, TOO_MANY_HOLDS, TOO_MANY_RECORDS = 0, 1, 2, 3, 4
local IDEMPOTENCY_CONFLICT, RESERVATION_CLOSED, RESERVATION_EXPIRED = 5, 6, 7
local TOO_MANY_BALANCES, DAMAGED = 8, 9

local function reserve(tenantId, keyId, cost, action, queueMs)
  local shares = {}
  for slot = 1, slotCount do
    local amount = amounts[slot]
    take(slot, amount, 'held')
    if not isSpared(slot) then
      shares[#shares + 1] =
        { ownerId = accountIds[slot], balanceId = terms[slot].balanceId, amount = amount }
    end
  end
  local hold = addHold(tenantId, action.hold, {
    keyId = keyId,
    cost = cost,
    state = 'open',
    expiresAtMs = now + queueMs + action.ttlMs,
    shares = shares,
  })
  listHold('hold:' .. action.hold.id, hold)
  return DONE, hold.expiresAtMs
end

-- check, reserve and charge. A charge has been incurred already, so nothing refuses it.
-- Of `wanted` like checks, it also answers how many it has admitted.
local function admit(tenantId, keyId, cost, action, wanted, caps, hasDetached)
  local verb, fits, queueMs = action.verb, true, 0
  if verb ~= 'charge' then
    fits, queueMs = weigh(verb, cost, action.maxWaitMs or 0)
  end
  if not fits then
    return REFUSED
  elseif verb == 'reserve' and accounts[tenantId].holdCount >= caps.maxHolds then
    return TOO_MANY_HOLDS
  elseif verb == 'reserve' and accounts[tenantId].recordCount >= caps.maxRecords then
    return TOO_MANY_RECORDS
  end

  apportion(verb, cost)
  if hasDetached and verb ~= 'charge' and not findRoom() then
    return TOO_MANY_BALANCES
  elseif verb == 'reserve' then
    return reserve(tenantId, keyId, cost, action, queueMs)
  end
  local count = wanted > 1 and runLength(wanted) or 1
  for slot = 1, slotCount do
    take(slot, amounts[slot] * count, 'used')
  end
  return DONE, nil, count
end

local function shareOf(hold, slot)
  for _, share in ipairs(hold.shares) do
    if share.ownerId == accountIds[slot] and share.balanceId == terms[slot].balanceId then
      return share
    end
  end
end

-- A bucket has refilled since the hold took from it, so it pays only the difference.
local function settle(hold, cost)
  apportion('settle', cost)
  for slot = 1, slotCount do
    local term = terms[slot]
    local share = term.capacity and shareOf(hold, slot)
    if term.capacity and term.isShadow and not share then
      amounts[slot] = 0
    end
    take(slot, amounts[slot] - (share and share.amount or 0), 'used')
    if share then
      share.amount = 0
    end
  end
end

-- settle, release and extend
local function changeHold(tenantId, cost, action)
  local verb, id = action.verb, 'hold:' .. action.hold.id
  local hold = findRecord(id)
  if now >= (hold and hold.keepUntilMs or action.hold.settleByMs) then
    return RESERVATION_EXPIRED
  elseif not hold and wasEvicted(tenantId, action.hold.madeAtMs) then
    return verb == 'extend' and RESERVATION_CLOSED or REPEATED
  end
  hold = hold or addLostHold(tenantId, action.hold)

  if hold.state == 'settled' then
    local isSame = verb == 'settle' and hold.fingerprint == action.fingerprint
    return isSame and REPEATED or RESERVATION_CLOSED
  elseif hold.state == 'released' then
    return verb == 'release' and REPEATED or RESERVATION_CLOSED
  end

  if verb == 'extend' then
    if hold.state == 'expired' then
      return RESERVATION_EXPIRED
    end
    unlistHold(id, hold)
    hold.expiresAtMs = now + action.ttlMs
    hold.keepUntilMs = max(hold.keepUntilMs, hold.expiresAtMs + SETTLE_WINDOW_MS)
    listHold(id, hold)
    putRecord(id, hold)
    return DONE, hold.expiresAtMs
  elseif verb == 'settle' then
    settle(hold, cost)
    hold.fingerprint = action.fingerprint
    closeHold(id, hold, 'settled')
  else
    closeHold(id, hold, 'released')
  end
  return DONE
end

-- Takes back an operation whose caller was told "unavailable", unless a retry has since been
-- answered with its outcome.
local function undo(action)
  if action.idempotencyId then
    local id, first = findFirst(action.idempotencyId)
    if first and first.wasRepeated then
      return REFUSED
    elseif first then
      dropRecord(id, first)
    end
  end
  local hold = action.holdId and findRecord('hold:' .. action.holdId)
  if hold then
    closeHold('hold:' .. action.holdId, hold, 'released')
  end
  for _, adjustment in ipairs(action.adjustments) do
    adjust(adjustment)
  end
  return DONE
end
