-- Budgets' tallies, and corrections to any balance, as in memory/accounts.ts.

local TALLY_CEILING = 4 * CEILING

local function boundedSum(total, amount)
  local sum = total + amount
  return sum > TALLY_CEILING and TALLY_CEILING or sum < -TALLY_CEILING and -TALLY_CEILING or sum
end

-- As in rules/rollover.ts.
local function rolledOutOf(carry, last)
  local rolled = 0
  for _, period in ipairs(carry) do
    local left = period.amount + min(rolled, period.max)
    if period.endMs == last.endMs then
      left = period.amount + min(last.rolled or 0, period.max) + last.granted - last.used
    end
    rolled = max(0, min(period.max, left))
  end
  return rolled
end

local function startPeriod(tally, endMs, carry)
  if carry or tally.rolled then
    tally.rolled = carry and rolledOutOf(carry, tally)
  end
  tally.used, tally.granted, tally.endMs = 0, 0, endMs
end

local function emptyTally()
  return { used = 0, held = 0, granted = 0, endMs = 0 }
end

local function adjust(adjustment)
  local account = accountOf(adjustment.accountId)
  if adjustment.kind == 'forget' then
    account.balances, account.isDamaged = {}, false
    return
  end
  local isLabelled = account.isDetached and not adjustment.isGrant
  if adjustment.kind == 'budget' and isLabelled and mayLack(adjustment.accountId, account) then
    return outdate(adjustment.accountId, adjustment.periodEndMs)
  end

  local balance = account.balances[adjustment.balanceId]
  if adjustment.kind == 'bucket' then
    balance = balance or adjustment.initial
    if not balance then
      return
    end
    addPermits(balance, max(adjustment.permits, -max(0, balance.level)))
  else
    balance = balance or emptyTally()
    if balance.endMs > adjustment.periodEndMs then
      return
    elseif balance.endMs < adjustment.periodEndMs or adjustment.kind == 'total' then
      startPeriod(balance, adjustment.periodEndMs, adjustment.carry)
    end
    balance.used = boundedSum(balance.used, adjustment.used)
    balance.granted = boundedSum(balance.granted, adjustment.granted)
  end
  account.balances[adjustment.balanceId] = balance
  if adjustment.isGrant then
    keepGrant(adjustment.accountId, account)
  elseif isUnkept(account) and not isFull(adjustment.accountId) then
    keepAccount(adjustment.accountId, account, sourceOf(adjustment.sourceId))
  elseif isUnkept(account) and balance.endMs then
    leaveOut(adjustment.accountId, balance.endMs)
  end
end
