-- Drops journal entries that Postgres has.
--
-- ARGV[2..4]  the epoch, seq and offset of the last of them

call('XTRIM', JOURNAL, 'MINID', ARGV[2] .. '-' .. digits(ARGV[3] + 1))
if marker and marker.epoch == tonumber(ARGV[2]) then
  marker.trimmedOffset = max(marker.trimmedOffset, tonumber(ARGV[4]))
  saveMarker()
end
return 1
