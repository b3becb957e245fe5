-- A counter is a hash: `settled`, one field for each reservation that it holds, and their `total`.
local operation, id = ARGV[1], ARGV[2]

-- Amounts stay decimal text: picodollars pass what a Lua number holds exactly at $9,007.
local function exceeds(a, b)
  return #a > #b or #a == #b and a > b
end

-- Sets a field, or deletes it.
local function set(counter, field, amount)
  local before = redis.call('HGET', counter, field)
  if before and before ~= '0' then redis.call('HINCRBY', counter, 'total', '-' .. before) end
  redis.call('HINCRBY', counter, 'total', amount or '0')
  if amount then redis.call('HSET', counter, field, amount) else redis.call('HDEL', counter, field) end
end

local function raise_settled(counter, settled)
  if exceeds(settled, redis.call('HGET', counter, 'settled') or '') then set(counter, 'settled', settled) end
end

-- Each counter has one argument: what is settled.
if operation == 'end' then
  for at, counter in ipairs(KEYS) do
    if redis.call('EXISTS', counter) == 1 then
      raise_settled(counter, ARGV[at + 2])
      set(counter, id, nil)
    end
  end
  return
end

-- Each counter has four: the amount, the most that it may hold beforehand, what is settled, and
-- perhaps the journal's reservations. One that the journal lacks is dropped if its id sorts before
-- `oldest_unwritten`. Returns nil, or the index and the total of a counter that is full, or is
-- absent and has no seed.
local lifetime_ms, oldest_unwritten = tonumber(ARGV[3]), ARGV[4]
for at, counter in ipairs(KEYS) do
  local _, most, settled, seed = unpack(ARGV, 4 * at + 1, 4 * at + 4)
  local is_new = redis.call('EXISTS', counter) == 0
  if is_new and seed == '' then return { at - 1, '0' } end
  if seed ~= '' then
    local held = cjson.decode(seed)
    for _, field in ipairs(redis.call('HKEYS', counter)) do
      if field < oldest_unwritten and not held[field] then set(counter, field, nil) end
    end
    for field, amount in pairs(is_new and held or {}) do set(counter, field, amount) end
  end
  raise_settled(counter, settled)
  if is_new then redis.call('PEXPIRE', counter, lifetime_ms) end
  local total = redis.call('HGET', counter, 'total')
  if exceeds(total, most) then return { at - 1, total } end
end

for at, counter in ipairs(KEYS) do
  set(counter, id, ARGV[4 * at + 1])
  if redis.call('PTTL', counter) < lifetime_ms then redis.call('PEXPIRE', counter, lifetime_ms) end
end
return { false }
