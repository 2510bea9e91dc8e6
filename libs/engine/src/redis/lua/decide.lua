-- Decides a batch of operations, at most once, and writes it to the journal.
--
-- ARGV[2]     {sender, number, deadlineMs, revision, journals, caps}: a sender's batches count up
-- ARGV[3..5]  the batch's rules, operations and notes, as batch-codec.ts writes them
-- Answers     {'decided', now, epoch, seq, header, outcomes, repeats, evictedAgeMs, fullest}
--               with seq 0 if not journalled, and the most {holds, records, balances} in a tenant
--             {'stale', now, fence, what each revision since the batch's touched...}
--             {'late' | 'other-period' | 'unrestored' | 'backlog', now}

local MAX_TOUCHES = 100
local LAST_REPLY_KEEP_MS = 86400000

local envelope = cjson.decode(ARGV[2])
local lastReplyId = 'lane:' .. envelope.sender
local last = findRecord(lastReplyId)

local function answerOnce(reply)
  local keepUntilMs = now + LAST_REPLY_KEEP_MS
  addRecord(lastReplyId, { number = envelope.number, reply = reply, keepUntilMs = keepUntilMs })
  saveRecords()
  return reply
end

local function staleReply()
  local reply = { 'stale', now, marker.fence }
  if marker.fence - envelope.revision <= MAX_TOUCHES then
    for revision = envelope.revision + 1, marker.fence do
      reply[#reply + 1] = call('HGET', RECORDS, 'change:' .. digits(revision))
    end
  end
  return reply
end

local caps = envelope.caps
if last and last.number >= envelope.number then
  return last.number == envelope.number and last.reply or { 'late', now }
elseif now >= envelope.deadlineMs then
  return answerOnce({ 'late', now })
elseif not isTrusted() then
  return answerOnce({ 'unrestored', now })
elseif envelope.revision < marker.fence then
  return answerOnce(staleReply())
elseif envelope.journals and marker.offset - marker.trimmedOffset > caps.maxBacklogBytes then
  return answerOnce({ 'backlog', now })
end

local rules = cjson.decode(ARGV[3])
if now < rules.startMs or now >= rules.endMs then
  return answerOnce({ 'other-period', now })
end
local batch = cjson.decode(ARGV[4])
maxBalances = caps.maxBalances
local repeats = {}
local mostHolds, mostRecords, mostBalances = 0, 0, 0

-- True if the operation is a repeat, and so has been answered.
local function answerRepeat(index, idempotency)
  local id, first, isFirstRelease = findFirst(idempotency.id)
  if not first then
    return false
  elseif first.fingerprint ~= idempotency.fingerprint then
    writeOutcome(IDEMPOTENCY_CONFLICT)
    return true
  end
  noteRepeat(id, first)
  local memo, version = findRecord(first.memoId).text, isFirstRelease and 1 or 2
  repeats[#repeats + 1] = { index, first.atMs, memo, version, first.outcome, first.ticket }
  writeOutcome(REPEATED)
  return true
end

local function readOwner(owner, taken)
  local ownerTerms, editedAtMs = rules.terms[batch.ownerTerms[owner]], rules.editedAtMs[owner]
  return readBalances(batch.ownerIds[owner], ownerTerms, editedAtMs, rules.detachedIds, taken)
end

-- Decides the next run of an operation's `wanted` calls. Answers its length, unless that is all.
local function decide(index, action, wanted)
  local verb = action.verb
  slotCount = 0
  if verb == 'refuse' then
    return writeOutcome(REFUSED, wanted)
  elseif action.idempotency and answerRepeat(index, action.idempotency) then
    return
  end

  local tenant, key = batch.tenants[index], batch.keys[index]
  local tenantId, cost = batch.ownerIds[tenant], batch.costs[batch.costOf[index]]
  expireDueHolds(tenantId, accountOf(tenantId))
  if verb == 'undo' then
    return writeOutcome(undo(action))
  end
  local before = rules.detachedBefore[index] or 0
  local taken = before
  callerId = batch.ownerIds[key] or tenantId
  if key > 0 then
    taken = readOwner(key, taken)
  end
  taken = taken and readOwner(tenant, taken)
  if not taken then
    slotCount = 0
    return writeOutcome(DAMAGED, wanted)
  end

  local status, expiresAtMs, count = DONE, nil, nil
  if verb == 'check' or verb == 'reserve' or verb == 'charge' then
    local keyId = batch.ownerIds[key]
    status, expiresAtMs, count = admit(tenantId, keyId, cost, action, wanted, caps, taken > before)
  elseif verb ~= 'read' then
    status, expiresAtMs = changeHold(tenantId, cost, action)
  end
  if verb == 'reserve' then
    mostHolds = max(mostHolds, accounts[tenantId].holdCount)
    mostRecords = max(mostRecords, accounts[tenantId].recordCount)
  end
  local start = numberCount + 1
  writeOutcome(status, count or wanted, expiresAtMs, status == DONE and verb ~= 'reserve')

  if status == DONE and (action.idempotency or action.hold) then
    if action.idempotency then
      remember(tenantId, action, rules.memos[action.memo], start)
    end
    makeRoom(tenantId, caps.maxRecords)
  end
  return count
end

preloadAccounts(STATE, batch.ownerIds)
preloadAccounts(DETACHED, rules.detachedIds)
for index = 1, #batch.actionOf do
  local action = batch.actions[batch.actionOf[index]]
  local left = action.count or 1
  while left > 0 do
    left = left - (decide(index, action, left) or left)
  end
end
local outcomes = cmsgpack.pack(numbers)

local seq, header = 0, ''
if envelope.journals then
  seq = marker.seq + 1
  marker.seq, marker.offset = seq, marker.offset + #ARGV[4] + #ARGV[5] + #outcomes
  header = pack('<dd', now, marker.offset)
  local id = digits(marker.epoch) .. '-' .. digits(seq)
  local fields = { 'header', header, 'operations', ARGV[4], 'notes', ARGV[5], 'outcomes', outcomes }
  call('XADD', JOURNAL, id, 'version', 2, unpack(fields))
  saveMarker()
end
saveAccounts()

for _, size in next, groupSizes do
  mostBalances = max(mostBalances, size)
end
local epoch, fullest = marker.epoch, { mostHolds, mostRecords, mostBalances }
return answerOnce({ 'decided', now, epoch, seq, header, outcomes, repeats, evictedAgeMs, fullest })
