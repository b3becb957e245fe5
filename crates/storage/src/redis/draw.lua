-- Changes one bucket, if it holds what is needed. Returns nil, or the wait until it does.
local bucket, needed, change = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now, minute = time[1] * 1000000 + time[2], 60000000
local backlog = math.max((tonumber(redis.call('GET', bucket)) or 0) - now, 0)
if needed and backlog + needed > minute then return { math.ceil((backlog + needed - minute) / 1000) } end

backlog = math.max(backlog + change, 1)
redis.call('SET', bucket, string.format('%.0f', now + backlog), 'PX', string.format('%.0f', math.ceil(backlog / 1000)))
return { false }
