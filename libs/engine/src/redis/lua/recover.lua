-- One step of a recovery. It fails if another recovery, or another loss, has come between.
--
-- ARGV[2]  'seal', 'restore' or 'open'
-- ARGV[3]  the new epoch
-- ARGV[4]  how many steps have followed the seal
-- ARGV[5]  for seal, {keepsState, maxBalances}; for restore, a list of adjustments; for open, {fence, lookUpUntilMs}

local step, epoch, given = ARGV[2], tonumber(ARGV[3]), cjson.decode(ARGV[5])

if step == 'seal' then
  if marker and marker.epoch >= epoch then
    return redis.error_reply('ERR a later recovery has begun')
  end
  local kept = given.keepsState and marker
  if not kept then
    call('DEL', RECORDS, DUE, OPEN_HOLDS, QUEUES.brief, QUEUES.lasting)
  end
  marker = {
    epoch = epoch,
    -- The epoch in which tallies and holds were last restored. Those of an earlier one are void.
    generation = kept and kept.generation or epoch,
    ready = false,
    isKept = kept and true,
    steps = 0,
    fence = -1,
    maxBalances = given.maxBalances,
    -- The journal's last entry, the bytes written up to it, and how much of that is trimmed.
    seq = 0,
    stamp = 0,
    offset = 0,
    trimmedSeq = 0,
    trimmedOffset = 0,
    -- The weight of the records in the queues, the last entry that a dropped one rested on, and by queue, until
    -- when a key that is not here may be in Postgres.
    recordCount = kept and kept.recordCount or 0,
    droppedSeq = 0,
    lookUpUntilMs = kept and kept.lookUpUntilMs or { brief = 0, lasting = 0 },
  }
elseif not marker or marker.epoch ~= epoch or marker.steps ~= tonumber(ARGV[4]) then
  return redis.error_reply('ERR the recovery was interrupted')
elseif step == 'restore' then
  for _, adjustment in ipairs(given) do
    takeIn(adjustment)
  end
  saveAccounts()
  saveRecords()
  marker.steps = marker.steps + 1
else
  local untilMs = marker.lookUpUntilMs
  untilMs.brief = max(untilMs.brief, min(given.lookUpUntilMs, now + BRIEF_MS))
  untilMs.lasting = max(untilMs.lasting, given.lookUpUntilMs)
  marker.ready, marker.fence, marker.isKept, marker.steps = true, given.fence, nil, nil
end
saveMarker()
return 1
