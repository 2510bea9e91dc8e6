#!lua flags=no-writes
-- Reads some of the holds and idempotency keys that formats 1 and 2 stored, leaving out those whose
-- time is over and those that are damaged.
--
-- KEYS     the shard's records, and its detached balances
-- ARGV[1]  the cursor
-- Answers  {the next cursor, the memos by id packed, {a record packed, its outcome}...}

local RECORDS, DETACHED = KEYS[1], KEYS[2]
local PAGE = 200
local DETACHED_TALLY_BYTES = 40
-- Format 2 stored a finished record as the list of these.
local FINISHED_FIELDS =
  { 'keepUntilMs', 'fingerprint', 'state', 'madeAtMs', 'atMs', 'memoId', 'outcome', 'ticket' }

local call = redis.call
local now = call('TIME')[1] * 1000
local scan = call('HSCAN', RECORDS, ARGV[1], 'COUNT', PAGE)
local reply, memos = { scan[1], '' }, {}

local function unpackRecord(packed)
  local isRead, stored = pcall(cmsgpack.unpack, packed)
  if not isRead or type(stored) ~= 'table' then
    return {}
  elseif not stored[1] then
    return stored
  end
  local record = {}
  for index, field in ipairs(FINISHED_FIELDS) do
    record[field] = stored[index] or nil
  end
  return record
end

local function isBucket(share)
  if share.balanceId ~= '' then
    return string.find(share.balanceId, ':bucket$') ~= nil
  end
  return #(call('HGET', DETACHED, share.ownerId) or '') ~= DETACHED_TALLY_BYTES
end

local function add(id, record, tenantId)
  if (record.keepUntilMs or 0) <= now then
    return
  end
  local memoId, outcome = record.memoId, record.outcome
  if memoId then
    memos[memoId] = memos[memoId] or unpackRecord(call('HGET', RECORDS, memoId)).text
  end
  for _, share in ipairs(record.shares or {}) do
    share.isBucket = isBucket(share) or nil
  end
  -- The outcome is bytes, which would be taken for text inside the record.
  record.id, record.tenantId, record.outcome = id, tenantId, nil
  reply[#reply + 1] = { cmsgpack.pack(record), outcome or '' }
end

-- Format 2's finished records do not name their tenant, but are listed in that tenant's pages.
local function addListed(entries, tenantId)
  local position = 1
  while position <= #entries do
    local id, _, _, nextPosition = struct.unpack('<sI6I6', entries, position)
    add(id, unpackRecord(call('HGET', RECORDS, id)), tenantId)
    position = nextPosition
  end
end

local fields = scan[2]
for index = 1, #fields, 2 do
  local id = fields[index]
  local kind, rest = string.match(id, '^(%a+):([^:]*)')
  if kind == 'page' then
    addListed(unpackRecord(fields[index + 1]).entries or '', rest)
  elseif kind == 'hold' or kind == 'once' then
    local record = unpackRecord(fields[index + 1])
    if record.tenantId then
      add(id, record, record.tenantId)
    end
  end
end
reply[2] = cmsgpack.pack(memos)
return reply
