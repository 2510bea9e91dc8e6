-- The limits of the operation in hand, as in memory/weigh.ts. Arrays that are reused, in place
-- of a table for each limit, keep the garbage collector out of the hot path.

local HOLD_RETRY_MS = 1000
local limitCount, terms, balances, ownerIds, waits, exceeded = 0, {}, {}, {}, {}, {}

local function readLimits(ownerId, limits, editedAtMs)
  local account = accounts[ownerId]
  dropSurplus(account, limits)
  for index = 1, #limits do
    local term, slot = limits[index], limitCount + index
    terms[slot], ownerIds[slot], waits[slot], exceeded[slot] = term, ownerId, 0, false
    balances[slot] = balanceOf(account, term, editedAtMs)
  end
  limitCount = limitCount + #limits
end

local function needOf(term, verb, cost)
  local named = cost[term.meter]
  if not named then
    return term.whenUnnamed == 'skip' and 0 or 1
  elseif term.kind ~= 'concurrency' then
    return named
  end
  return (verb == 'reserve' or named > 0) and 1 or 0
end

local function waitFor(term, balance, need)
  if need == 0 then
    return 0
  elseif term.kind == 'bucket' then
    return need > term.capacity and NEVER or msUntilPermits(balance, need)
  end
  local isBudget = term.kind == 'budget'
  local unspent = isBudget and term.amount + balance.granted - balance.used or term.max
  if need <= unspent - balance.held then
    return 0
  end
  local renews = isBudget and balance.endMs ~= NEVER and need <= term.amount
  local renewalMs = renews and balance.endMs - now or NEVER
  return need <= unspent and min(HOLD_RETRY_MS, renewalMs) or renewalMs
end

-- Whether the call may proceed, and how long it queues if so.
local function weigh(verb, cost, maxWaitMs)
  local fits, queueMs = true, 0
  for slot = 1, limitCount do
    local term = terms[slot]
    local waitMs = waitFor(term, balances[slot], needOf(term, verb, cost))
    if waitMs > 0 then
      waits[slot] = waitMs
      exceeded[slot] = term.kind ~= 'bucket' or waitMs > maxWaitMs
      if term.mode == 'enforce' then
        fits, queueMs = fits and not exceeded[slot], max(queueMs, waitMs)
      end
    end
  end
  return fits, queueMs
end

-- A shadow bucket that would have refused is spared; a shadow budget counts on.
local function isSpared(slot)
  return exceeded[slot] and terms[slot].kind == 'bucket'
end

local function spend(slot, amount)
  local balance, kind = balances[slot], terms[slot].kind
  if kind == 'bucket' then
    addPermits(balance, -amount)
  elseif kind == 'budget' then
    balance.used = boundedSum(balance.used, amount)
  end
end

-- The batch's outcomes in pieces, as outcome-codec.ts reads them. Lua hashes every string that it
-- makes, so the pieces are joined only once.
local outcomePieces, pieceCount = {}, 0

local function writeOutcome(status, expiresAtMs)
  outcomePieces[pieceCount + 1] = pack('<BBd', status, limitCount, expiresAtMs or 0)
  for slot = 1, limitCount do
    local b, flag = balances[slot], exceeded[slot] and 1 or 0
    outcomePieces[pieceCount + 1 + slot] = b.level
        and pack('<Bdddd', flag, waits[slot], b.level, b.fraction, b.atMs)
      or pack('<Bddddd', flag, waits[slot], b.used, b.held, b.granted, b.endMs)
  end
  pieceCount = pieceCount + 1 + limitCount
end

local function lastOutcome()
  return concat(outcomePieces, '', pieceCount - limitCount, pieceCount)
end
