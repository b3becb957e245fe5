-- Two hashes by path, and three indexes. A member of by_alias is the alias, a NUL and the path.
local values, aliases, by_path, by_alias, by_expiry = unpack(KEYS)
local operation, now = ARGV[1], tonumber(ARGV[2])

local function live(path)
  local expires_at = redis.call('ZSCORE', by_expiry, path)
  return not (expires_at and tonumber(expires_at) <= now) and redis.call('HGET', values, path)
end

local function remove(path)
  local alias = redis.call('HGET', aliases, path)
  if alias then
    redis.call('HDEL', aliases, path)
    redis.call('ZREM', by_alias, alias .. '\0' .. path)
  end
  redis.call('ZREM', by_path, path)
  redis.call('ZREM', by_expiry, path)
  return redis.call('HDEL', values, path)
end

local function remove_all(paths)
  for _, path in ipairs(paths) do remove(path) end
  return #paths
end

local function span(skipped, descending)
  local is_alias = ARGV[3] == '1'
  local index, low, high = is_alias and by_alias or by_path, '(' .. ARGV[4] .. '\1', '(' .. ARGV[5]
  local found = descending and redis.call('ZREVRANGEBYLEX', index, high, low, 'LIMIT', skipped, ARGV[6])
    or redis.call('ZRANGEBYLEX', index, low, high, 'LIMIT', skipped, ARGV[6])
  for at, member in ipairs(found) do found[at] = member:match('[^%z]*$') end
  return found
end

if operation == 'get' then
  local found = {}
  for at = 3, #ARGV do found[at - 2] = live(ARGV[at]) end
  return found
elseif operation == 'put' then
  local path, alias, expires_at, value, owner, test, expected = unpack(ARGV, 3)
  if owner ~= '' and redis.call('HEXISTS', values, owner) == 0
    or test == 'absent' and live(path) or test == 'equals' and live(path) ~= expected then
    return 0
  end
  remove(path)
  redis.call('HSET', values, path, value)
  redis.call('ZADD', by_path, 0, path)
  if alias ~= '' then
    redis.call('HSET', aliases, path, alias)
    redis.call('ZADD', by_alias, 0, alias .. '\0' .. path)
  end
  if expires_at ~= '' then redis.call('ZADD', by_expiry, expires_at, path) end
  return 1
elseif operation == 'scan' then
  local found, limit, skipped = {}, tonumber(ARGV[6]), 0
  repeat
    local paths = span(skipped, ARGV[7] == '1')
    skipped = skipped + #paths
    for _, path in ipairs(paths) do
      local value = #found < limit and live(path)
      if value then found[#found + 1] = { path, value } end
    end
  until #paths < limit or #found >= limit
  return found
elseif operation == 'remove' then
  return remove(ARGV[3])
elseif operation == 'erase' then
  return remove_all(span(0, false))
end
return remove_all(redis.call('ZRANGEBYSCORE', by_expiry, '-inf', ARGV[2], 'LIMIT', 0, ARGV[3]))
