-- Answers {now, 1 if the shard can be trusted, epoch, seq, fence}; the fence is -1 if unknown.

if not marker then
  return { now, 0, 0, 0, -1 }
end
return { now, isTrusted() and 1 or 0, marker.epoch, marker.seq, marker.fence }
