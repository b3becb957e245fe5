-- Each counter has three arguments: the amount, the most that it may hold beforehand, and perhaps a seed.
local id, lifetime_ms = ARGV[1], tonumber(ARGV[2])

-- Amounts stay decimal text: picodollars pass what a Lua number holds exactly at $9,007.
local function exceeds(a, b)
  return #a > #b or #a == #b and a > b
end

for at, counter in ipairs(KEYS) do
  if redis.call('EXISTS', counter) == 0 then
    local seed = ARGV[3 * at + 2]
    if seed == '' then return { 'unseeded' } end
    for _, field in ipairs(cjson.decode(seed)) do redis.call('HSET', counter, field[1], field[2]) end
    redis.call('PEXPIRE', counter, lifetime_ms)
  end
  local total = redis.call('HGET', counter, 'total')
  if exceeds(total, ARGV[3 * at + 1]) then return { 'refused', at - 1, total } end
end

for at, counter in ipairs(KEYS) do
  redis.call('HSET', counter, id, ARGV[3 * at])
  redis.call('HINCRBY', counter, 'total', ARGV[3 * at])
  if redis.call('PTTL', counter) < lifetime_ms then redis.call('PEXPIRE', counter, lifetime_ms) end
end
return { 'taken' }
