#!lua flags=allow-oom
-- Replaces an earlier format's marker by one under which nothing is decided, but changes are taken in.
--
-- KEYS     the shard's state, and its rooms-due
-- ARGV[1]  the epoch and seq of the marker, from before its journal was read
-- Answers  the fence, -1 without one, or nil if something has been decided since

local isRead, old = pcall(cmsgpack.unpack, redis.call('HGET', KEYS[1], '#'))
if not isRead or type(old) ~= 'table' then
  return -1
elseif string.format('%.0f-%.0f', old.epoch, old.seq) ~= ARGV[1] then
  return nil
end
redis.call('DEL', KEYS[2])
local marker = { epoch = old.epoch, generation = old.epoch, seq = old.seq, fence = old.fence, ready = false }
redis.call('HSET', KEYS[1], '#', cmsgpack.pack(marker))
return old.fence
