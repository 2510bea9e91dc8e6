-- Expires some holds, and drops some records whose time is over or for which there is no room.
--
-- ARGV[2]  how many finished records the shard may keep
-- Answers  {1 if more are due, how many detached accounts there are}

local PAGE = 300

if not isTrusted() then
  return { 0, 0 }
end

local dueIds = call('ZRANGEBYSCORE', DUE, '-inf', digits(now), 'LIMIT', 0, PAGE)
local isMoreDue = #dueIds == PAGE
for _, id in ipairs(dueIds) do
  local tenantId, record = string.match(id, '^tenant:(.*)'), findRecord(id)
  if tenantId then
    local account = accountOf(tenantId)
    isMoreDue = not expireDueHolds(tenantId, account) or isMoreDue
    setNextExpiry(tenantId, account.nextExpiryMs)
  elseif record and record.keepUntilMs > now then
    scores[DUE][id] = record.keepUntilMs
  else
    scores[DUE][id] = false
    putRecord(id, false)
  end
end

-- What one script finished, if Postgres has it all.
local function frontOf(queue)
  local entry = call('XRANGE', QUEUES[queue], '-', '+', 'COUNT', 1)[1]
  local item = entry and cmsgpack.unpack(entry[2][2])
  if item and (item.epoch < marker.epoch or item.seq <= marker.trimmedSeq) then
    item.queue, item.atMs, item.count = queue, string.match(entry[1], '(%d+)-(%d+)')
    return item
  end
end

local function drop(item)
  for _, id in ipairs(item.ids) do
    local record = findRecord(id)
    -- One that was written since is further back in a queue.
    if record and record.seq == item.seq then
      putRecord(id, false)
      if record.atMs and record.keepUntilMs > now then
        marker.lookUpUntilMs[item.queue] = max(marker.lookUpUntilMs[item.queue], record.keepUntilMs)
      end
    end
  end
  if item.epoch == marker.epoch then
    marker.droppedSeq = max(marker.droppedSeq, item.seq)
  end
  marker.recordCount = marker.recordCount - item.weight
  call('XTRIM', QUEUES[item.queue], 'MINID', item.atMs .. '-' .. digits(item.count + 1))
end

local function nextToDrop()
  local brief, lasting = frontOf('brief'), frontOf('lasting')
  if brief and brief.untilMs <= now then
    return brief
  elseif lasting and lasting.untilMs <= now then
    return lasting
  elseif marker.recordCount > tonumber(ARGV[2]) then
    return brief and (not lasting or tonumber(brief.atMs) <= tonumber(lasting.atMs)) and brief or lasting
  end
end

local allowance, item = PAGE, nextToDrop()
while item and allowance > 0 do
  drop(item)
  allowance, item = allowance - #item.ids, nextToDrop()
end

if #dueIds > 0 or allowance < PAGE then
  saveAccounts()
  saveRecords()
  saveMarker()
end
return { (isMoreDue or item) and 1 or 0, call('HLEN', DETACHED) }
