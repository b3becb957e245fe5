-- Each limit has two keys, its bucket and its slots, and two arguments: a request's cost, and the
-- most at once. Returns the index of the limit that is reached and the wait, or nil and each
-- bucket's backlog.
local holder, lease_ms = ARGV[1], ARGV[2]
local time = redis.call('TIME')
local now, minute = time[1] * 1000000 + time[2], 60000000
local now_ms, backlogs = math.floor(now / 1000), {}

for limit = 1, #KEYS / 2 do
  local bucket, slots = KEYS[2 * limit - 1], KEYS[2 * limit]
  local cost, most = tonumber(ARGV[2 * limit + 1]), tonumber(ARGV[2 * limit + 2])
  backlogs[limit] = cost and math.max((tonumber(redis.call('GET', bucket)) or 0) - now, 0) + cost or 0
  if backlogs[limit] > minute then return { limit - 1, math.ceil((backlogs[limit] - minute) / 1000) } end
  if most then
    redis.call('ZREMRANGEBYSCORE', slots, '-inf', now_ms)
    if redis.call('ZCARD', slots) >= most then return { limit - 1, false } end
  end
end

for limit, backlog in ipairs(backlogs) do
  local bucket, slots = KEYS[2 * limit - 1], KEYS[2 * limit]
  if backlog > 0 then redis.call('SET', bucket, string.format('%.0f', now + backlog), 'PX', math.ceil(backlog / 1000)) end
  if ARGV[2 * limit + 2] ~= '' then
    redis.call('ZADD', slots, now_ms + lease_ms, holder)
    redis.call('PEXPIRE', slots, lease_ms)
  end
end
return { false, backlogs }
