-- After the first four keys come the accounts, each with two arguments: its uncounted tokens and
-- cost.
local reservations, usage, first_rows, answer = unpack(KEYS)
local low, high, row, day, tokens, cost, remembered_s, only_if_held = unpack(ARGV)

-- An account is read only in its own period. Reports come from the rows.
local account_lifetime_s = 40 * 24 * 60 * 60

local earlier = redis.call('GET', answer)
if earlier then return tonumber(earlier) end
if only_if_held == '1' and redis.call('ZLEXCOUNT', reservations, low, high) == 0 then
  return { false }
end

-- Ids follow the clock in microseconds, so a snapshot that is restored never gives one out again.
local time, last = redis.call('TIME'), redis.call('LINDEX', usage, -1) or ''
local id = math.max((tonumber(last:match('^%d+')) or 0) + 1, time[1] * 1000000 + time[2])
redis.call('HSETNX', first_rows, day, redis.call('RPUSH', usage, string.format('%.0f ', id) .. row))
for at = 5, #KEYS do
  redis.call('HINCRBY', KEYS[at], 'tokens', tokens)
  redis.call('HINCRBY', KEYS[at], 'cost', cost)
  redis.call('HINCRBY', KEYS[at], 'uncounted_tokens', ARGV[2 * at - 1])
  redis.call('HINCRBY', KEYS[at], 'uncounted_cost', ARGV[2 * at])
  redis.call('EXPIRE', KEYS[at], account_lifetime_s)
end
local was_held = redis.call('ZREMRANGEBYLEX', reservations, low, high)
redis.call('SET', answer, was_held, 'EX', remembered_s)
return was_held
