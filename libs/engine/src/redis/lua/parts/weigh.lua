-- Whether a call fits and who pays, as in memory/weigh.ts and memory/apportion.ts.
-- A bucket's term has a capacity, a budget's an amount, and a concurrency limit's a max.

local HOLD_RETRY_MS = 1000

local function needOf(term, verb, cost)
  local named = cost[term.meter]
  if not named then
    return term.skipsUnnamed and 0 or 1
  elseif not term.max then
    return named
  end
  return (verb == 'reserve' or named > 0) and 1 or 0
end

-- A trial's balance has only its difference from the real one, as in rules/trial.ts.
local function remainderOf(slot)
  local term, tally = terms[slot], balances[slot]
  local used, granted = tally.used, tally.granted
  if term.realOffset then
    tally = balances[slot + term.realOffset]
    used, granted = max(0, tally.used + used), tally.granted
  end
  if term.rolloverMax then
    granted = granted + min(tally.rolled or 0, term.rolloverMax)
  end
  local remainder = term.amount + granted - used
  return remainder > 0 and remainder or 0
end

-- What a chain could pay at a time, if nothing were spent until then.
local function unspentAt(first, last, atMs)
  local unspent = 0
  for slot = first, last do
    if atMs < balances[slot].endMs then
      unspent = unspent + remainderOf(slot)
    elseif not terms[slot].isGrant then
      unspent = unspent + terms[slot].amount + min(remainderOf(slot), terms[slot].rolloverMax or 0)
    end
  end
  return unspent
end

local function waitForChain(first, last, need)
  local unspent, held = 0, 0
  for slot = first, last do
    unspent, held = unspent + remainderOf(slot), held + balances[slot].held
  end
  if need <= unspent - held then
    return 0
  end

  local waitMs = need <= unspent and HOLD_RETRY_MS or NEVER
  for slot = first, last do
    local endMs = balances[slot].endMs
    if endMs ~= NEVER and not terms[slot].isGrant and need <= unspentAt(first, last, endMs) then
      waitMs = min(waitMs, endMs - now)
    end
  end
  return waitMs
end

local function waitFor(first, last, need)
  local term = terms[first]
  if need == 0 or term.isSilent then
    return 0
  elseif term.amount then
    return waitForChain(first, last, need)
  elseif term.capacity then
    return need > term.capacity and NEVER or msUntilPermits(balances[first], need)
  elseif need <= term.max - balances[first].held then
    return 0
  end
  return need <= term.max and HOLD_RETRY_MS or NEVER
end

local function lastInChain(first)
  return first + (terms[first].followers or 0)
end

-- Whether the call may proceed, and how long it queues if so.
local function weigh(verb, cost, maxWaitMs)
  local fits, queueMs, first = true, 0, 1
  while first <= slotCount do
    local term = terms[first]
    local last = lastInChain(first)
    local waitMs = waitFor(first, last, needOf(term, verb, cost))
    if waitMs > 0 then
      local isExceeded = not term.capacity or waitMs > maxWaitMs
      waits[first], verdicts[first] = waitMs, isExceeded and EXCEEDED or FITS
      if not term.isShadow then
        fits, queueMs = fits and not isExceeded, max(queueMs, waitMs)
      end
    end
    first = last + 1
  end
  return fits, queueMs
end

-- A shadow bucket or a trial that would have refused is spared; any other shadow budget counts on.
local function isSpared(slot)
  local term, verdict = terms[slot], verdicts[slot]
  return term.isSilent
    or verdict == SKIPPED
    or (verdict == EXCEEDED and (term.capacity or term.realOffset))
end

-- Each budget pays what it can, in order, and the last one whatever is left, even into debt.
-- A lapsed grant pays only within what was reserved, and nothing of a hold that was extended since.
local function payInOrder(first, last, cost, reserved, extendedAtMs)
  local unpaid = cost
  for slot = first, last - 1 do
    local term, paid = terms[slot], min(unpaid, remainderOf(slot))
    if term.isLapsed then
      local admitted = (extendedAtMs or 0) < term.endMs and reserved[term.meter] or 0
      paid = min(paid, max(0, admitted - (cost - unpaid)))
    end
    amounts[slot], unpaid = paid, unpaid - paid
  end
  amounts[last] = unpaid
end

-- Sets what each balance is to pay or, for a reservation, to hold.
local function apportion(verb, cost, reserved, extendedAtMs)
  local first, hasTrial = 1, false
  while first <= slotCount do
    local term = terms[first]
    local last = lastInChain(first)
    hasTrial = hasTrial or term.realOffset
    if not (term.isShadow and isSpared(first)) then
      if term.max then
        amounts[first] = verb == 'reserve' and needOf(term, verb, cost) or 0
      elseif verb == 'reserve' or first == last then
        -- A hold counts against its whole chain. It is noted on the first balance that cannot expire.
        while terms[first].isGrant do
          first = first + 1
        end
        amounts[first] = cost[term.meter] or 0
      else
        payInOrder(first, last, cost[term.meter] or 0, reserved, extendedAtMs)
      end
    end
    first = last + 1
  end
  if hasTrial and verb ~= 'reserve' then
    for slot = 1, slotCount do
      local realOffset = terms[slot].realOffset
      amounts[slot] = amounts[slot] - (realOffset and amounts[slot + realOffset] or 0)
    end
  end
end

-- What of a balance is neither spent nor held, when its chain's holds fill the chain in order.
local function freeIn(slot)
  local first, held = 1, 0
  while lastInChain(first) < slot do
    first = lastInChain(first) + 1
  end
  for member = first, lastInChain(first) do
    held = held + balances[member].held
  end
  for earlier = first, slot - 1 do
    held = max(0, held - remainderOf(earlier))
  end
  return max(0, remainderOf(slot) - held)
end

-- Sets what each balance gives up: permanent credit first, then what expires last, and then debt.
local function apportionWithdrawal(action)
  local slot, left = action.slot + 1, action.amount
  if action.isVoid then
    local credit = terms[slot].isGrant and left or max(0, balances[slot].granted)
    amounts[slot] = min(left, credit, freeIn(slot))
    return
  end
  local from = slot
  repeat
    amounts[from] = min(left, remainderOf(from))
    left, from = left - amounts[from], from - 1
  until from == 0 or not terms[from].isGrant
  amounts[slot] = amounts[slot] + left
end

-- Of `wanted` like checks, how many certainly go as the first does, as in memory/run-length.ts.
local function runLength(wanted)
  local length, held, last = wanted, 0, 0
  for slot = 1, slotCount do
    local term = terms[slot]
    if term.isShadow then
      return 1
    elseif slot > last then
      held, last = 0, lastInChain(slot)
      for member = slot, last do
        held = held + (balances[member].held or 0)
      end
    end
    if amounts[slot] > 0 then
      local room = term.amount and remainderOf(slot) - held or balances[slot].level
      length = min(length, floor(room / amounts[slot]))
    end
  end
  return max(1, length)
end
