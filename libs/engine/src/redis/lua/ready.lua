-- Answers 1 if the shard is restored. As a script that may write, it is refused when memory is full.

return isTrusted() and 1 or 0
