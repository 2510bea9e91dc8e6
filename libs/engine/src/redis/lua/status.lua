-- Answers {now, the marker packed or nothing}.

return { now, marker and cmsgpack.pack(marker) or nil }
