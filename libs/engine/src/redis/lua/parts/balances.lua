-- Budgets' tallies, and corrections to any balance, as in memory/accounts.ts.

local TALLY_CEILING = 4 * CEILING

local function boundedSum(total, amount)
  local sum = total + amount
  return sum > TALLY_CEILING and TALLY_CEILING or sum < -TALLY_CEILING and -TALLY_CEILING or sum
end

-- As in rules/tally.ts and rules/rollover.ts.
local function startPeriod(tally, endMs, carry, restartMs)
  if carry or tally.rolled or tally.leftover then
    local rolled, leftover = nil, nil
    for _, period in ipairs(carry or {}) do
      local left = period.left or period.amount + min(rolled or 0, period.max)
      if not period.left and period.endMs == tally.endMs and restartMs == tally.restartMs then
        left = period.amount + min(tally.rolled or 0, period.max) + tally.granted - tally.used
      end
      rolled, leftover = max(0, min(period.max, left)), { endMs = period.endMs, max = period.max, left = left }
    end
    tally.rolled, tally.leftover = rolled, leftover
  end
  if restartMs ~= tally.restartMs then
    tally.restartMs = restartMs
  end
  tally.used, tally.granted, tally.endMs = 0, 0, endMs
end

local function spendLate(tally, periodEndMs, amount)
  local leftover = tally.leftover
  if leftover and leftover.endMs == periodEndMs then
    leftover.left = leftover.left - amount
    tally.rolled = max(0, min(leftover.max, leftover.left))
  end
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
    local restartLead = (adjustment.restartMs or 0) - (balance.restartMs or 0)
    local lead = restartLead ~= 0 and restartLead or adjustment.periodEndMs - balance.endMs
    if lead < 0 then
      if adjustment.kind == 'budget' and restartLead == 0 then
        spendLate(balance, adjustment.periodEndMs, adjustment.used - adjustment.granted)
      end
      return
    elseif lead > 0 or adjustment.kind == 'total' then
      startPeriod(balance, adjustment.periodEndMs, adjustment.carry, adjustment.restartMs)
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
