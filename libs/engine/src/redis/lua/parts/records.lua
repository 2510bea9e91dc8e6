-- Records of any kind, as in memory/records.ts. Nothing is written until saveRecords, and a damaged
-- one counts as lost.

local BRIEF_MS = 3600000
-- A finished record counts once more towards the cap for each of these in its outcome and terms.
local BYTES_PER_WEIGHT = 1000

-- A finished record is stored as the list of these, which takes a fraction of a map's bytes.
local FINISHED_FIELDS = {
  'keepUntilMs',
  'seq',
  'state',
  'fingerprint',
  'atMs',
  'memoId',
  'outcome',
  'reservationId',
  'wasRepeated',
  'extendedAtMs',
  'text',
}

local records, changedRecords = {}, {}
-- By sorted set: the new score of each member, or false for one to remove.
local scores = { [DUE] = {}, [OPEN_HOLDS] = {} }
-- By queue: what this script has finished.
local finished = {}
-- The last journal entry that a record written now rests on.
local recordSeq = marker and marker.seq
-- The seqs of the entries that this script's answers rest on, and that Postgres may lack.
local restsOn = {}

local function unpackRecord(packed)
  local stored = unpackTable(packed)
  if not stored or not stored[1] then
    return stored
  end
  local record = { isFinished = true }
  for index, field in ipairs(FINISHED_FIELDS) do
    record[field] = stored[index] or nil
  end
  return record
end

local function packRecord(record)
  if not record.isFinished then
    return cmsgpack.pack(record)
  end
  local list = {}
  for index, field in ipairs(FINISHED_FIELDS) do
    list[index] = record[field] or false
  end
  return cmsgpack.pack(list)
end

local function findRecord(id)
  if records[id] == nil then
    records[id] = unpackRecord(call('HGET', RECORDS, id))
  end
  return records[id]
end

-- Replaces a record, or deletes it if given false.
local function putRecord(id, record)
  records[id], changedRecords[id] = record, true
end

-- For a record that stays until its `keepUntilMs`.
local function putTimedRecord(id, record)
  if not findRecord(id) then
    scores[DUE][id] = record.keepUntilMs
  end
  putRecord(id, record)
end

-- Each queue then expires from its front.
local function queueFor(keepMs)
  return keepMs <= BRIEF_MS and 'brief' or 'lasting'
end

-- For a record that may be dropped once Postgres has it.
local function finishRecord(id, record)
  record.isFinished, record.seq = true, recordSeq
  putRecord(id, record)
  local queue = queueFor(record.keepUntilMs - (record.atMs or 0))
  local item = finished[queue] or { epoch = marker.epoch, seq = recordSeq, untilMs = 0, weight = 0, ids = {} }
  item.ids[#item.ids + 1], item.untilMs = id, max(item.untilMs, record.keepUntilMs)
  local bytes = #(record.text or record.outcome or '')
  item.weight = item.weight + floor(bytes / BYTES_PER_WEIGHT) + (record.text and 0 or 1)
  finished[queue] = item
end

local function restOn(record)
  if record.seq > marker.trimmedSeq and record.seq <= marker.seq then
    restsOn[record.seq] = true
  end
end

local function saveScores(set, changed)
  local added, removed = {}, {}
  for member, score in next, changed do
    if score then
      added[#added + 1], added[#added + 2] = score, member
    else
      removed[#removed + 1] = member
    end
  end
  callInParts('ZADD', set, added)
  callInParts('ZREM', set, removed)
end

local function saveRecords()
  local written, dropped = {}, {}
  for id in next, changedRecords do
    if records[id] then
      written[#written + 1], written[#written + 2] = id, packRecord(records[id])
    else
      dropped[#dropped + 1] = id
    end
  end
  callInParts('HSET', RECORDS, written)
  callInParts('HDEL', RECORDS, dropped)
  for set, changed in next, scores do
    saveScores(set, changed)
  end
  for queue, item in next, finished do
    call('XADD', QUEUES[queue], '*', 'item', cmsgpack.pack(item))
    marker.recordCount = marker.recordCount + item.weight
  end
end
