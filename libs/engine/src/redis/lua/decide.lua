-- Decides a batch of operations, at most once, and writes it to the journal.
--
-- ARGV[2]  {lane, number, deadlineMs, revision, journals, caps}: a lane's batches count upwards
-- ARGV[3]  the batch, as batch-codec.ts writes it
-- Answers  {'decided', now, epoch, seq, offset, outcomes, repeats}, with seq 0 if not journalled
--          {'stale', now, fence, what each revision since the batch's touched...}
--          {'late' | 'other-period' | 'unrestored' | 'backlog', now}

local MAX_TOUCHES = 100
local NO_DETAILS = {}
local LANE_KEEP_MS = 86400000
local MEMO_SLACK_MS = 3600000

local envelope = cjson.decode(ARGV[2])
local laneId = 'lane:' .. envelope.lane
local lane = findRecord(laneId)

local function answerOnce(reply)
  addRecord(laneId, { number = envelope.number, reply = reply, keepUntilMs = now + LANE_KEEP_MS })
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

if lane and lane.number >= envelope.number then
  return lane.number == envelope.number and lane.reply or { 'late', now }
elseif now >= envelope.deadlineMs then
  return answerOnce({ 'late', now })
elseif not isTrusted() then
  return answerOnce({ 'unrestored', now })
elseif envelope.revision < marker.fence then
  return answerOnce(staleReply())
elseif envelope.journals and marker.offset - marker.trimmedOffset > envelope.caps.maxBacklogBytes then
  return answerOnce({ 'backlog', now })
end

local batch = cjson.decode(ARGV[3])
if now < batch.startMs or now >= batch.endMs then
  return answerOnce({ 'other-period', now })
end

local repeats, memoIds, firstInBatch = {}, {}, {}

local function readOwner(owner)
  local limits = batch.terms[batch.ownerTerms[owner]].limits
  readLimits(batch.ownerIds[owner], limits, batch.editedAtMs[owner])
end

-- Stores the limits that an outcome was decided by, once for all records that share them.
local function keepMemo(reference, keepUntilMs)
  local text = batch.memos[reference]
  memoIds[reference] = memoIds[reference] or 'memo:' .. redis.sha1hex(text)
  local memo = findRecord(memoIds[reference])
  if not memo or memo.keepUntilMs < keepUntilMs then
    addRecord(memoIds[reference], { text = text, keepUntilMs = keepUntilMs + MEMO_SLACK_MS })
  end
  return memoIds[reference]
end

local function answerRepeat(index, id, first)
  -- A repeat in the first's own batch is taken back with it; any other has been answered.
  if not firstInBatch[id] then
    first.wasRepeated = true
    putRecord(id, first)
  end
  local memo = findRecord(first.memoId).text
  repeats[#repeats + 1] = { index, first.atMs, memo, first.outcome, first.ticket }
  writeOutcome(REPEATED)
end

local function decide(index)
  local verb, details = batch.verbs[index], batch.details[batch.detailsOf[index]] or NO_DETAILS
  limitCount = 0
  if verb == 'refuse' and not details.undo then
    return writeOutcome(REFUSED)
  end

  local once = details.once
  local onceId = once and 'once:' .. once.id
  local first = once and findRecord(onceId)
  if first and first.keepUntilMs > now then
    if first.fingerprint ~= once.fingerprint then
      return writeOutcome(IDEMPOTENCY_CONFLICT)
    end
    return answerRepeat(index, onceId, first)
  end

  local tenant, key = batch.tenants[index], batch.keys[index]
  local tenantId, cost = batch.ownerIds[tenant], batch.costs[batch.costOf[index]]
  expireDueHolds(tenantId, accounts[tenantId])
  if details.undo then
    return writeOutcome(void(details.undo))
  end
  if key > 0 then
    readOwner(key)
  end
  readOwner(tenant)

  local status, expiresAtMs = DONE, nil
  if verb == 'check' or verb == 'reserve' or verb == 'charge' then
    status, expiresAtMs = admit(verb, tenantId, batch.ownerIds[key], cost, details, envelope.caps)
  elseif verb ~= 'read' then
    status, expiresAtMs = changeHold(verb, tenantId, cost, details)
  end
  writeOutcome(status, expiresAtMs)

  if once and status == DONE then
    firstInBatch[onceId] = true
    addRecord(onceId, {
      tenantId = tenantId,
      fingerprint = once.fingerprint,
      keepUntilMs = now + once.keepMs,
      atMs = now,
      memoId = keepMemo(details.memo, now + once.keepMs),
      outcome = lastOutcome(),
      ticket = details.ticket,
    })
  end
end

preloadAccounts(batch.ownerIds)
for index = 1, #batch.verbs do
  decide(index)
end
local outcomes = concat(outcomePieces)

local seq = 0
if envelope.journals then
  seq = marker.seq + 1
  marker.seq, marker.offset = seq, marker.offset + #ARGV[3] + #outcomes
  local id = digits(marker.epoch) .. '-' .. digits(seq)
  local header = pack('<dd', now, marker.offset)
  call('XADD', JOURNAL, id, 'version', 1, 'header', header, 'batch', ARGV[3], 'outcomes', outcomes)
  saveMarker()
end
saveAccounts()
return answerOnce({ 'decided', now, marker.epoch, seq, marker.offset, outcomes, repeats })
