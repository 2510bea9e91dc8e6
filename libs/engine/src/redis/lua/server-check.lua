-- Finds what would stop Weir's scripts on this server, and changes nothing.
--
-- KEYS[1]  any of Weir's keys
-- Answers  {the commands that fail in a script, the commands that the user's ACL denies}

local key = KEYS[1]
local forbidden, denied = {}, {}

if redis.pcall('TIME').err then
  table.insert(forbidden, 'TIME')
end

-- Every command that Weir sends or its scripts call, with arguments of the right number.
local COMMANDS = {
  { 'evalsha', '', '0' },
  { 'time' },
  { 'del', key },
  { 'hget', key, '' },
  { 'hmget', key, '' },
  { 'hset', key, '', '' },
  { 'hdel', key, '' },
  { 'hscan', key, '0' },
  { 'hlen', key },
  { 'xadd', key, '*', '', '' },
  { 'xtrim', key, 'MINID', '0' },
  { 'xrange', key, '-', '+' },
  { 'zadd', key, '0', '' },
  { 'zrem', key, '' },
  { 'zrangebylex', key, '-', '+' },
  { 'zrangebyscore', key, '0', '0' },
}
for _, command in ipairs(COMMANDS) do
  -- It raises an error for a command that the server has removed.
  local known, allowed = pcall(redis.acl_check_cmd, unpack(command))
  if known and not allowed then
    table.insert(denied, command[1])
  end
end
return { forbidden, denied }
