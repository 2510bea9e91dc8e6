-- What each verb does to the limits in hand, as in memory/decider.ts.
-- Each answers a status, and when the hold expires if it leaves one open.

local DONE, REFUSED, REPEATED, TOO_MANY_HOLDS, TOO_MANY_RECORDS = 0, 1, 2, 3, 4
local IDEMPOTENCY_CONFLICT, RESERVATION_CLOSED, RESERVATION_EXPIRED = 5, 6, 7

local function reserve(tenantId, keyId, cost, details, queueMs)
  local shares = {}
  for slot = 1, limitCount do
    if not isSpared(slot) then
      local term, balance = terms[slot], balances[slot]
      local amount = term.kind == 'concurrency' and needOf(term, 'reserve', cost)
        or cost[term.meter]
        or 0
      if balance.level then
        addPermits(balance, -amount)
      else
        balance.held = boundedSum(balance.held, amount)
      end
      shares[#shares + 1] = { ownerId = ownerIds[slot], balanceId = term.balanceId, amount = amount }
    end
  end
  local hold = addHold(tenantId, details.hold, {
    keyId = keyId,
    cost = cost,
    state = 'open',
    expiresAtMs = now + queueMs + details.ttlMs,
    shares = shares,
  })
  listHold('hold:' .. details.hold.id, hold)
  return DONE, hold.expiresAtMs
end

-- check, reserve and charge
local function admit(verb, tenantId, keyId, cost, details, caps)
  local fits, queueMs = true, 0
  if verb ~= 'charge' then
    fits, queueMs = weigh(verb, cost, details.maxWaitMs or 0)
  end
  if not fits then
    return REFUSED
  end

  if verb == 'reserve' or details.once then
    local account = accounts[tenantId]
    if verb == 'reserve' and account.holdCount >= caps.maxHolds then
      return TOO_MANY_HOLDS
    elseif account.recordCount >= caps.maxRecords then
      return TOO_MANY_RECORDS
    elseif verb == 'reserve' then
      return reserve(tenantId, keyId, cost, details, queueMs)
    end
  end
  for slot = 1, limitCount do
    if not isSpared(slot) then
      spend(slot, cost[terms[slot].meter] or 0)
    end
  end
  return DONE
end

local function settleLimit(slot, cost, hold)
  local term = terms[slot]
  local amount = cost[term.meter] or 0
  if term.kind ~= 'bucket' then
    return spend(slot, amount)
  end
  for _, share in ipairs(hold.shares) do
    if share.ownerId == ownerIds[slot] and share.balanceId == term.balanceId then
      spend(slot, amount - share.amount)
      share.amount = 0
      return
    end
  end
  if term.mode == 'enforce' then
    spend(slot, amount)
  end
end

-- settle, release and extend
local function changeHold(verb, tenantId, cost, details)
  local id = 'hold:' .. details.hold.id
  local hold = findRecord(id)
  if now >= (hold and hold.keepUntilMs or details.hold.settleByMs) then
    return RESERVATION_EXPIRED
  end
  hold = hold or addLostHold(tenantId, details.hold)

  if hold.state == 'settled' then
    local same = verb == 'settle' and hold.fingerprint == details.fingerprint
    return same and REPEATED or RESERVATION_CLOSED
  elseif hold.state == 'released' then
    return verb == 'release' and REPEATED or RESERVATION_CLOSED
  end

  if verb == 'extend' then
    if hold.state == 'expired' then
      return RESERVATION_EXPIRED
    end
    unlistHold(id, hold)
    hold.expiresAtMs = now + details.ttlMs
    hold.keepUntilMs = max(hold.keepUntilMs, hold.expiresAtMs + SETTLE_WINDOW_MS)
    listHold(id, hold)
    putRecord(id, hold)
    return DONE, hold.expiresAtMs
  elseif verb == 'settle' then
    for slot = 1, limitCount do
      settleLimit(slot, cost, hold)
    end
    hold.fingerprint = details.fingerprint
    closeHold(id, hold, 'settled')
  else
    closeHold(id, hold, 'released')
  end
  return DONE
end

-- Takes back an operation whose caller was told "unavailable", unless a retry has since been
-- answered with its outcome.
local function void(undo)
  local first = undo.onceId and findRecord('once:' .. undo.onceId)
  if first and first.wasRepeated then
    return REFUSED
  elseif first then
    dropRecord('once:' .. undo.onceId, first)
  end
  local hold = undo.holdId and findRecord('hold:' .. undo.holdId)
  if hold then
    closeHold('hold:' .. undo.holdId, hold, 'released')
  end
  for _, adjustment in ipairs(undo.adjustments) do
    adjust(adjustment)
  end
  return DONE
end
