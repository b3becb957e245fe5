-- Each gate has two keys, its bucket and its slots, and two arguments: a request's cost, and the most at once.
-- Returns the index of the gate that is shut and the wait, or nil and each bucket's backlog.
local holder, lease_ms = ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now, minute = time[1] * 1000000 + time[2], 60000000
local now_ms, backlogs = math.floor(now / 1000), {}

for gate = 1, #KEYS / 2 do
  local bucket, slots = KEYS[2 * gate - 1], KEYS[2 * gate]
  local cost, most = tonumber(ARGV[2 * gate + 1]), tonumber(ARGV[2 * gate + 2])
  backlogs[gate] = cost and math.max((tonumber(redis.call('GET', bucket)) or 0) - now, 0) + cost or 0
  if backlogs[gate] > minute then return { gate - 1, math.ceil((backlogs[gate] - minute) / 1000) } end
  if most then
    redis.call('ZREMRANGEBYSCORE', slots, '-inf', now_ms)
    if redis.call('ZCARD', slots) >= most then return { gate - 1, false } end
  end
end

for gate, backlog in ipairs(backlogs) do
  local bucket, slots = KEYS[2 * gate - 1], KEYS[2 * gate]
  if backlog > 0 then redis.call('SET', bucket, string.format('%.0f', now + backlog), 'PX', math.ceil(backlog / 1000)) end
  if ARGV[2 * gate + 2] ~= '' then
    redis.call('ZADD', slots, now_ms + lease_ms, holder)
    redis.call('PEXPIRE', slots, lease_ms)
  end
end
return { false, backlogs }
