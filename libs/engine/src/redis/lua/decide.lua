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

local repeats = {}

local function readOwner(owner)
  local limits = batch.terms[batch.ownerTerms[owner]].limits
  readLimits(batch.ownerIds[owner], limits, batch.editedAtMs[owner])
end

local function decide(index)
  local verb, details = batch.verbs[index], batch.details[batch.detailsOf[index]] or NO_DETAILS
  limitCount = 0
  if verb == 'refuse' and not details.undo then
    return packOutcome(REFUSED, 0)
  end

  local tenant, key = batch.tenants[index], batch.keys[index]
  local tenantId, cost = batch.ownerIds[tenant], batch.costs[batch.costOf[index]]
  local once = details.once
  local first = once and findRecord('once:' .. once.id)
  if first and first.keepUntilMs > now then
    if first.fingerprint ~= once.fingerprint then
      return packOutcome(IDEMPOTENCY_CONFLICT, 0)
    end
    first.wasRepeated = true
    putRecord('once:' .. once.id, first)
    repeats[#repeats + 1] = { index, first.atMs, first.memo, first.outcome }
    return packOutcome(REPEATED, 0)
  end

  expireDueHolds(tenantId, accounts[tenantId])
  if details.undo then
    return packOutcome(void(details.undo), 0)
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

  local outcome = packOutcome(status, expiresAtMs or 0)
  if once and status == DONE then
    addRecord('once:' .. once.id, {
      tenantId = tenantId,
      fingerprint = once.fingerprint,
      keepUntilMs = now + once.keepMs,
      atMs = now,
      memo = details.memo,
      outcome = outcome,
    })
  end
  return outcome
end

preloadAccounts(batch.ownerIds)
local outcomes = {}
for index = 1, #batch.verbs do
  outcomes[index] = decide(index)
end
outcomes = table.concat(outcomes)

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
