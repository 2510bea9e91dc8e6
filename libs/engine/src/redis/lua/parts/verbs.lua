-- What each verb does to the balances in hand, as in memory/decider.ts.
-- Each answers a status, and when the hold expires if it leaves one open.

local function reserve(tenantId, action, queueMs)
  local shares = {}
  for slot = 1, slotCount do
    local term, amount = terms[slot], amounts[slot]
    take(slot, amount, 'held')
    if (amount ~= 0 or term.capacity) and not isSpared(slot) then
      shares[#shares + 1] = {
        accountId = accountIds[slot],
        balanceId = term.balanceId,
        amount = amount,
        isBucket = term.capacity and true,
      }
    end
  end
  local hold = { tenantId = tenantId, keepUntilMs = action.hold.settleByMs, shares = shares }
  hold.onExpiry = action.onExpiry
  holdUntil('hold:' .. action.hold.id, hold, now + queueMs + action.ttlMs)
  return STATUS.done, hold.expiresAtMs
end

-- check, reserve and charge. A charge has been incurred already, so nothing refuses it.
-- Of `wanted` like checks, it also answers how many it has admitted.
local function admit(tenantId, cost, action, wanted, caps, hasDetached)
  local verb, fits, queueMs = action.verb, true, 0
  if verb ~= 'charge' then
    fits, queueMs = weigh(verb, cost, action.maxWaitMs or 0)
  end
  if not fits then
    return STATUS.refused
  elseif verb == 'reserve' and accounts[tenantId].holdCount >= caps.maxHolds then
    return STATUS.too_many_holds
  end

  apportion(verb, cost)
  if hasDetached and verb ~= 'charge' and not findRoom() then
    return STATUS.too_many_balances
  elseif verb == 'reserve' then
    return reserve(tenantId, action, queueMs)
  end
  local count = wanted > 1 and runLength(wanted) or 1
  for slot = 1, slotCount do
    take(slot, amounts[slot] * count, 'used')
  end
  return STATUS.done, nil, count
end

local function withdraw(action)
  apportionWithdrawal(action)
  for slot = 1, slotCount do
    take(slot, -amounts[slot], 'granted')
  end
end

local function shareOf(hold, slot)
  for _, share in ipairs(hold.shares) do
    if share.accountId == accountIds[slot] and share.balanceId == terms[slot].balanceId then
      return share
    end
  end
end

-- A bucket has refilled since the hold took from it, so it pays only the difference.
local function settle(hold, cost, reserved)
  apportion('settle', cost, reserved, hold.extendedAtMs)
  for slot = 1, slotCount do
    local term = terms[slot]
    local isOnBucket = term.capacity and hold.state == 'open'
    local share = isOnBucket and shareOf(hold, slot)
    if isOnBucket and term.isShadow and not share then
      amounts[slot] = 0
    end
    take(slot, amounts[slot] - (share and share.amount or 0), 'used')
    if share then
      share.amount = 0
    end
  end
end

-- settle, release and extend
local function changeHold(cost, action)
  local verb, id = action.verb, 'hold:' .. action.hold.id
  local hold = findRecord(id) or { state = 'expired', keepUntilMs = action.hold.settleByMs }
  local isDue = hold.state == 'open' and hold.expiresAtMs <= now
  if action.expiredAtMs then
    if not isDue or hold.expiresAtMs ~= action.expiredAtMs then
      return STATUS.reservation_closed
    end
  elseif now >= hold.keepUntilMs then
    return STATUS.reservation_expired
  elseif hold.state == 'settled' then
    restOn(hold)
    local isSame = verb == 'settle' and hold.fingerprint == action.fingerprint
    return isSame and STATUS.repeated or STATUS.reservation_closed
  elseif hold.state == 'released' then
    restOn(hold)
    return verb == 'release' and STATUS.repeated or STATUS.reservation_closed
  end

  if verb == 'extend' then
    if hold.state ~= 'open' or isDue then
      return STATUS.reservation_expired
    end
    hold.extendedAtMs = now
    holdUntil(id, hold, now + action.ttlMs)
    return STATUS.done, hold.expiresAtMs
  elseif hold.state == 'charged' and not action.refund then
    return STATUS.needs_lookup
  end

  for _, adjustment in ipairs(action.refund and action.refund.adjustments or {}) do
    adjust(adjustment)
  end
  if verb == 'settle' then
    settle(hold, cost, action.admitted or action.reserved)
    closeHold(id, hold, action.expiredAtMs and 'charged' or 'settled', action.fingerprint)
  else
    for _, share in ipairs(action.keepBuckets and hold.shares or {}) do
      if share.isBucket then
        share.amount = 0
      end
    end
    closeHold(id, hold, 'released')
  end
  return STATUS.done
end

-- Rolls back, once, a call whose caller never had its answer. One that a retry may have been
-- answered with stands.
local function undo(action)
  local ownId = 'key:' .. action.id
  if findRecord(ownId) then
    restOn(findRecord(ownId))
    return STATUS.repeated
  end
  if action.idempotencyId then
    local id = 'key:' .. action.idempotencyId
    local first = findRecord(id)
    if not first or first.wasRepeated or first.atMs ~= action.atMs then
      return STATUS.refused
    end
    first.state = 'undone'
    finishRecord(id, first)
  end
  local hold = action.holdId and findRecord('hold:' .. action.holdId)
  if hold then
    closeHold('hold:' .. action.holdId, hold, 'released')
  end
  for _, adjustment in ipairs(action.adjustments) do
    adjust(adjustment)
  end
  finishRecord(ownId, { state = 'done', atMs = now, keepUntilMs = now + SETTLE_WINDOW_MS })
  return STATUS.done
end
