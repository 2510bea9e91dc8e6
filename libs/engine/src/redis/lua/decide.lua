-- Decides a batch of operations, at most once, and writes it to the journal.
--
-- ARGV[2]     {sender, number, deadlineMs, revision, journals, caps, previous, mayHaveRun}: a
--               sender's batches count up, and `previous` is the {epoch, number, ordinal, atMs} of its last decided
-- ARGV[3..5]  the batch's rules, operations and notes, as batch-codec.ts writes them
-- Answers     {'decided', now, epoch, header, outcomes, repeats, entries rested on, fullest}
--               with no header if not journalled, and the most {holds, balances} in a tenant
--             {'stale', now, fence, what each revision since the batch's touched...}
--             {'late' | 'other-period' | 'unrestored' | 'backlog' | 'in-doubt', now}

local MAX_TOUCHES = 100
local LAST_REPLY_KEEP_MS = 86400000
local ENTRY_HEADER = '<BBddddddddI4I4c12' -- as entry-codec.ts reads it

local envelope = cjson.decode(ARGV[2])
local lastReplyId = 'lane:' .. envelope.sender
local last = findRecord(lastReplyId)

-- The reply that is kept has only the seqs of the entries that it rests on, as they hold labels.
-- One that has been trimmed since is in Postgres.
local function withEntries(reply)
  local seqs = reply[7]
  if not seqs or reply[1] ~= 'decided' then
    return reply
  end
  reply[7] = {}
  for _, seq in ipairs(marker and reply[3] == marker.epoch and seqs or {}) do
    reply[7][#reply[7] + 1] = call('XRANGE', JOURNAL, entryId(seq), entryId(seq))[1]
  end
  return reply
end

local function answerOnce(reply)
  local keepUntilMs = now + LAST_REPLY_KEEP_MS
  putTimedRecord(lastReplyId, { number = envelope.number, reply = reply, keepUntilMs = keepUntilMs })
  saveRecords()
  return withEntries(reply)
end

-- Redis has gone back in time if it lacks a batch that it answered.
local function hasLost(batch)
  if batch.epoch ~= marker.epoch then
    return batch.epoch > marker.epoch
  elseif last then
    return last.number < batch.number
  end
  return now < batch.atMs + LAST_REPLY_KEEP_MS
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

local caps, previous = envelope.caps, envelope.previous
if isTrusted() and hasLost(previous) then
  marker.ready = false
  saveMarker()
end
if last and last.number >= envelope.number then
  return last.number == envelope.number and withEntries(last.reply) or { 'late', now }
elseif envelope.mayHaveRun and not (isTrusted() and marker.epoch == previous.epoch) then
  -- It may have been decided before a loss, and committed by another process.
  return answerOnce({ 'in-doubt', now })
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
marker.maxBalances = caps.maxBalances
local repeats, firstInBatch = {}, {}
local mostHolds, mostBalances = 0, 0
local isJournalled, hasTotals = false, next(rules.totals) ~= nil
if envelope.journals then
  recordSeq = marker.seq + 1
end

-- False if Postgres must be asked for a record. Its answer holds if nothing was dropped since.
local function isKnown(index, id)
  local record = findRecord(id)
  if record and (not record.memoId or findRecord(record.memoId)) then
    return true
  end
  local lookup = rules.lookups[tostring(index)]
  local isCurrent = lookup and hasFolded(lookup, marker.epoch, marker.droppedSeq)
  if isCurrent and lookup.record then
    takeIn(lookup.record)
  end
  return isCurrent
end

local function needsLookup(index, action)
  local idempotency = action.idempotency
  if idempotency then
    return now < marker.lookUpUntilMs[queueFor(idempotency.keepMs)]
      and not isKnown(index, 'key:' .. idempotency.id)
  end
  return action.hold and action.verb ~= 'reserve' and not isKnown(index, 'hold:' .. action.hold.id)
end

-- True if the operation is a repeat, and so has been answered.
local function answerRepeat(index, idempotency)
  local id = 'key:' .. idempotency.id
  local first = findRecord(id)
  local memo = first and first.keepUntilMs > now and findRecord(first.memoId)
  if not memo then
    return false
  end
  restOn(first)
  if first.state == 'undone' then
    return false
  elseif first.fingerprint ~= idempotency.fingerprint then
    writeOutcome(STATUS.idempotency_conflict)
    return true
  end
  -- A repeat in the first's own batch is rolled back with it; any other has been answered.
  if not firstInBatch[id] and not first.wasRepeated then
    first.wasRepeated = true
    putRecord(id, first)
  end
  repeats[#repeats + 1] = { index, first.atMs, memo.text, first.outcome, first.reservationId }
  writeOutcome(STATUS.repeated)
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
    isJournalled = true
    return writeOutcome(STATUS.refused, wanted)
  end
  local tenant, key = batch.tenants[index], batch.keys[index]
  local tenantId, cost = batch.ownerIds[tenant], batch.costs[batch.costOf[index]]
  if not expireDueHolds(tenantId, accounts[tenantId]) and verb ~= 'undo' then
    return writeOutcome(STATUS.expiring, wanted)
  elseif (action.idempotency or action.hold) and needsLookup(index, action) then
    return writeOutcome(STATUS.needs_lookup)
  end
  if action.idempotency and answerRepeat(index, action.idempotency) then
    isJournalled = true
    return
  elseif verb == 'undo' then
    isJournalled = true
    return writeOutcome(undo(action))
  end
  local before = rules.detachedBefore[index] or 0
  local taken, obstacle = before, nil
  callerId, isRoomFound = batch.ownerIds[key] or tenantId, false
  totalsLookup = hasTotals and rules.totals[tostring(index)]
  if key > 0 then
    taken, obstacle = readOwner(key, taken)
  end
  if taken then
    taken, obstacle = readOwner(tenant, taken)
  end
  if obstacle then
    slotCount = 0
    return writeOutcome(obstacle, wanted)
  end
  isJournalled = isJournalled or verb ~= 'read'

  local status, expiresAtMs, count = STATUS.done, nil, nil
  if verb == 'check' or verb == 'reserve' or verb == 'charge' then
    status, expiresAtMs, count = admit(tenantId, cost, action, wanted, caps, taken > before)
  elseif verb == 'withdraw' then
    withdraw(action)
  elseif verb ~= 'read' then
    status, expiresAtMs = changeHold(cost, action)
  end
  if verb == 'reserve' then
    mostHolds = max(mostHolds, accounts[tenantId].holdCount)
  end
  local start = numberCount + 1
  writeOutcome(status, count or wanted, expiresAtMs, status == STATUS.done and verb ~= 'reserve')

  local idempotency = status == STATUS.done and action.idempotency
  if idempotency then
    firstInBatch['key:' .. idempotency.id] = true
    remember({
      id = idempotency.id,
      state = 'done',
      fingerprint = idempotency.fingerprint,
      atMs = now,
      keepUntilMs = now + idempotency.keepMs,
      memo = rules.memos[action.memo],
      outcome = { unpack(numbers, start, numberCount) },
      reservationId = action.reservationId,
    })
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

local earlierSeqs = {}
for seq in next, restsOn do
  earlierSeqs[#earlierSeqs + 1] = seq
end

local header = ''
if isJournalled then
  local operations, notes, previousStamp = ARGV[4], ARGV[5], marker.stamp
  marker.seq, marker.stamp = marker.seq + 1, max(realTimeUs, previousStamp + 1)
  marker.offset = marker.offset + #operations + #notes + #outcomes
  local ordinal = previous.epoch == marker.epoch and previous.ordinal + 1 or 1
  header = pack(
    ENTRY_HEADER, 3, 0, marker.offset, marker.epoch, marker.seq, marker.stamp, previousStamp,
    ordinal, envelope.number, now, #operations, #notes, envelope.sender
  )
  local fields = { 'header', header, 'operations', operations, 'notes', notes, 'outcomes', outcomes }
  call('XADD', JOURNAL, entryId(marker.seq), unpack(fields))
end
saveAccounts()

for field, size in next, counts do
  mostBalances = string.find(field, '/', 1, true) and mostBalances or max(mostBalances, size)
end
local fullest = { mostHolds, mostBalances }
local reply =
  answerOnce({ 'decided', now, marker.epoch, header, outcomes, repeats, earlierSeqs, fullest })
saveMarker()
return reply
