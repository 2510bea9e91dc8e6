-- Drops journal entries that Postgres has.
--
-- ARGV[2..3]  the epoch and seq of the last of them

local seq = tonumber(ARGV[3])
if marker and marker.epoch == tonumber(ARGV[2]) and seq > marker.trimmedSeq and seq <= marker.seq then
  local entry = seq < marker.seq and call('XRANGE', JOURNAL, entryId(seq), entryId(seq))[1]
  local isRead, _, _, offset = pcall(struct.unpack, '<BBd', entry and entry[2][2])
  marker.trimmedSeq, marker.trimmedOffset = seq, isRead and offset or marker.offset
  saveMarker()
end
call('XTRIM', JOURNAL, 'MINID', ARGV[2] .. '-' .. digits(seq + 1))
return 1
