-- Reservations, as in memory/holds.ts.

local SETTLE_WINDOW_MS = 86400000
local EXPIRY_PAGE, HOLD_WORK = 200, 4

-- What this script may still spend on expiring holds, in the units of rules/work.ts.
local expiryAllowance = 1200

local function openHoldName(tenantId, expiresAtMs, id)
  return string.format('%s %015.0f %s', tenantId, expiresAtMs, id)
end

-- One that is to be charged at its expiry holds until it is.
local function listedExpiry(hold)
  return hold.onExpiry and NEVER - 1 or hold.expiresAtMs
end

local function setNextExpiry(tenantId, atMs)
  accountOf(tenantId).nextExpiryMs = atMs
  scores[DUE]['tenant:' .. tenantId] = atMs ~= NEVER and atMs
end

local function unlist(tenantId, name)
  local account = accountOf(tenantId)
  account.holdCount = max(0, account.holdCount - 1)
  scores[OPEN_HOLDS][name] = false
end

-- Opens a hold of {tenantId, keepUntilMs, shares, onExpiry}, or moves the expiry of one that is open.
local function holdUntil(id, hold, expiresAtMs)
  local tenantId = hold.tenantId
  if hold.state then
    unlist(tenantId, openHoldName(tenantId, listedExpiry(hold), id))
  end
  hold.state, hold.expiresAtMs = 'open', expiresAtMs
  hold.keepUntilMs = max(hold.keepUntilMs, expiresAtMs + SETTLE_WINDOW_MS)
  putRecord(id, hold)

  local account = accountOf(tenantId)
  account.holdCount = account.holdCount + 1
  if listedExpiry(hold) < account.nextExpiryMs then
    setNextExpiry(tenantId, listedExpiry(hold))
  end
  scores[OPEN_HOLDS][openHoldName(tenantId, listedExpiry(hold), id)] = 0
end

-- Gives back whatever the hold still has.
local function closeHold(id, hold, state, fingerprint)
  if hold.state == 'open' then
    for _, share in ipairs(hold.shares) do
      local balance = accountOf(share.accountId).balances[share.balanceId]
      if balance and balance.level then
        addPermits(balance, share.amount)
      elseif balance then
        balance.held = max(0, balance.held - share.amount)
      end
    end
    unlist(hold.tenantId, openHoldName(hold.tenantId, listedExpiry(hold), id))
  end
  finishRecord(id, {
    state = state,
    keepUntilMs = hold.keepUntilMs,
    fingerprint = fingerprint,
    extendedAtMs = hold.extendedAtMs,
  })
end

-- The names of a tenant's first open holds that expire before a time; for a count of -1, of all.
local function openHoldNames(tenantId, beforeMs, count)
  local last = '(' .. openHoldName(tenantId, beforeMs, '')
  return call('ZRANGEBYLEX', OPEN_HOLDS, '[' .. tenantId .. ' ', last, 'LIMIT', 0, count)
end

-- Runs before any of the tenant's holds is changed, so OPEN_HOLDS is up to date. False if some are
-- left for later scripts.
local function expireDueHolds(tenantId, account)
  if now < account.nextExpiryMs then
    return true
  elseif account.isExpiring then
    return false
  end
  local names = openHoldNames(tenantId, now + 1, expiryAllowance > 0 and EXPIRY_PAGE or 2)
  for index, name in ipairs(names) do
    if index == EXPIRY_PAGE or (index > 1 and expiryAllowance <= 0) then
      account.isExpiring = true
      return false
    end
    local id = string.match(name, '%S+$')
    local hold = findRecord(id)
    expiryAllowance = expiryAllowance - HOLD_WORK - (hold and hold.shares and #hold.shares or 0)
    if hold then
      closeHold(id, hold, 'expired')
    else
      unlist(tenantId, name)
    end
  end
  local notDue = '(' .. openHoldName(tenantId, now + 1, '')
  local soonest = call('ZRANGEBYLEX', OPEN_HOLDS, notDue, '(' .. tenantId .. '!', 'LIMIT', 0, 1)[1]
  setNextExpiry(tenantId, soonest and tonumber(string.match(soonest, ' (%d+) ')) or NEVER)
  return true
end

-- Buckets outlive a recovery, so only a tally needs its share again.
local function holdAgain(share)
  if not share.isBucket and share.amount > 0 then
    local account = accountOf(share.accountId)
    local tally = account.balances[share.balanceId] or emptyTally()
    tally.held = boundedSum(tally.held, share.amount)
    account.balances[share.balanceId] = tally
    if isUnkept(account) then
      keepAccount(share.accountId, account, '')
    end
  end
end

local PROGRESS = { open = 1, expired = 2, charged = 3, released = 4, settled = 5 }

-- Takes in what Postgres has of a hold, where that is further on than what is here.
local function restoreHold(stored)
  local id = 'hold:' .. stored.id
  local hold, state = findRecord(id), stored.state
  if state ~= 'open' or listedExpiry(stored) <= now then
    local isClosed = PROGRESS[state] > PROGRESS.expired
    if not hold or (isClosed and PROGRESS[state] > PROGRESS[hold.state]) then
      hold = hold or { keepUntilMs = stored.keepUntilMs, extendedAtMs = stored.extendedAtMs }
      closeHold(id, hold, isClosed and state or 'expired', stored.fingerprint)
    end
  elseif not hold then
    for _, share in ipairs(stored.shares) do
      holdAgain(share)
    end
    hold = { tenantId = stored.tenantId, keepUntilMs = stored.keepUntilMs, shares = stored.shares }
    hold.onExpiry = stored.onExpiry
    hold.extendedAtMs = stored.extendedAtMs
    holdUntil(id, hold, stored.expiresAtMs)
  elseif hold.state == 'open' and hold.expiresAtMs < stored.expiresAtMs then
    hold.extendedAtMs = stored.extendedAtMs
    holdUntil(id, hold, stored.expiresAtMs)
  end
end
