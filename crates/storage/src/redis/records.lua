-- Four hashes by path, four indexes, and the sum of each owner's sizes.
-- A member of by_alias or by_source is the alias or the source, a NUL and the path.
local values, aliases, sources, sizes, by_path, by_alias, by_expiry, by_source, totals, format = unpack(KEYS)
local operation, now = ARGV[1], tonumber(ARGV[2])

local function live(path)
  local expires_at = redis.call('ZSCORE', by_expiry, path)
  return not (expires_at and tonumber(expires_at) <= now) and redis.call('HGET', values, path)
end

local function owner_of(path)
  return path:match('^[^/]*')
end

local function number(hash, field)
  return tonumber(redis.call('HGET', hash, field)) or 0
end

local function set_size(path, size)
  local growth = size - number(sizes, path)
  if growth == 0 then return end
  if size == 0 then redis.call('HDEL', sizes, path) else redis.call('HSET', sizes, path, size) end
  if redis.call('HINCRBY', totals, owner_of(path), growth) == 0 then redis.call('HDEL', totals, owner_of(path)) end
end

-- `listed` is a JSON array, or empty.
local function set_sources(path, listed)
  local before = redis.call('HGET', sources, path)
  if before then
    for _, source in ipairs(cjson.decode(before)) do redis.call('ZREM', by_source, source .. '\0' .. path) end
    redis.call('HDEL', sources, path)
  end
  if listed ~= '' then
    for _, source in ipairs(cjson.decode(listed)) do redis.call('ZADD', by_source, 0, source .. '\0' .. path) end
    redis.call('HSET', sources, path, listed)
  end
end

local function remove(path)
  set_size(path, 0)
  set_sources(path, '')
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

local function write(path, value, alias, expires_at)
  remove(path)
  redis.call('HSET', values, path, value)
  redis.call('ZADD', by_path, 0, path)
  if alias ~= '' then
    redis.call('HSET', aliases, path, alias)
    redis.call('ZADD', by_alias, 0, alias .. '\0' .. path)
  end
  if expires_at ~= '' then redis.call('ZADD', by_expiry, expires_at, path) end
end

local function lasts_until(path, time)
  return (tonumber(redis.call('ZSCORE', by_expiry, path)) or 0) >= tonumber(time)
end

local function admits(path, size, marks, first_expiry, room)
  for _, mark in ipairs(cjson.decode(marks)) do
    if lasts_until(mark, first_expiry) then return false end
  end
  return room == '' or size - number(sizes, path) <= math.max(0, room - number(totals, owner_of(path)))
end

-- From format 1 to 2, as the databases' migrations do it. It takes a slice of the records, and says
-- whether it is done.
local function migrate()
  if redis.call('HGET', format, 'version') then return 1 end
  local counted = ' prompts prompt-versions labels trials agents workflows runs run-steps evals eval-parts '
  local quoting = ' trace-texts replays runs run-steps '
  local paths = redis.call('ZRANGEBYLEX', by_path, '(' .. (redis.call('HGET', format, 'after') or ''), '+', 'LIMIT', 0, 500)
  for _, path in ipairs(paths) do
    local owner, kind, key = path:match('^([^/]+)/([^/]+)/(.*)$')
    local function is_among(kinds) return kind and kinds:find(' ' .. kind .. ' ', 1, true) end
    if is_among(counted) then set_size(path, #path + redis.call('HSTRLEN', values, path)) end
    local may_quote = is_among(quoting)
    if kind == 'eval-parts' and key:find('/') then
      local target = (redis.call('HGET', values, path:match('^(.*)/')) or ''):match('"target":{"kind":"(%a+)"')
      may_quote = target ~= 'chat' and target ~= 'prompt'
    end
    if may_quote then set_sources(path, '["' .. owner .. '/unrecorded"]') end
    if is_among(' cache meanings ') then remove(path) end
  end
  if #paths == 0 then
    redis.call('HDEL', format, 'after')
    redis.call('HSET', format, 'version', 2)
  else
    redis.call('HSET', format, 'after', paths[#paths])
  end
  return 0
end

if operation == 'get' then
  local found = {}
  for at = 3, #ARGV do found[at - 2] = live(ARGV[at]) end
  return found
elseif operation == 'put' then
  local path, value, alias, expires_at, listed, size, owner, test, expected, marks, first_expiry, room = unpack(ARGV, 3)
  if owner ~= '' and redis.call('HEXISTS', values, owner) == 0
    or test == 'absent' and live(path) or test == 'equals' and live(path) ~= expected
    or not admits(path, tonumber(size), marks, first_expiry, room) then
    return 0
  end
  write(path, value, alias, expires_at)
  set_sources(path, listed)
  set_size(path, tonumber(size))
  return 1
elseif operation == 'mark' then
  for at = 5, #ARGV do
    if not lasts_until(ARGV[at], ARGV[4]) then write(ARGV[at], ARGV[3], '', ARGV[4]) end
  end
  return 1
elseif operation == 'erase-dependents' then
  local count, limit = 0, tonumber(ARGV[3])
  for at = 4, #ARGV do
    local low, high = '(' .. ARGV[at] .. '\0', '(' .. ARGV[at] .. '\1'
    for _, member in ipairs(redis.call('ZRANGEBYLEX', by_source, low, high, 'LIMIT', 0, limit - count)) do
      count = count + remove(member:match('[^%z]*$'))
    end
  end
  return count
elseif operation == 'sources' then
  return redis.call('HGET', sources, ARGV[3]) or '[]'
elseif operation == 'size' then
  return number(totals, ARGV[3])
elseif operation == 'migrate' then
  return migrate()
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
