-- Answers {now, 1 if the shard can be trusted, epoch, seq, fence, offset, bytes not yet trimmed}.
-- The fence is -1 if unknown.

if not marker then
  return { now, 0, 0, 0, -1, 0, 0 }
end
local trusted, backlog = isTrusted() and 1 or 0, marker.offset - marker.trimmedOffset
return { now, trusted, marker.epoch, marker.seq, marker.fence, marker.offset, backlog }
