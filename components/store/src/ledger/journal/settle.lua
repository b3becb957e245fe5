-- After the first four keys come the accounts, each with two arguments: its uncounted tokens and cost.
local reservations, usage, first_ids, answer = unpack(KEYS)
local low, high, row, day, tokens, cost = unpack(ARGV)

-- An account is read only in its own period. Reports come from the rows.
local account_lifetime_s = 40 * 24 * 60 * 60
local last_retry_s = 120

local earlier = redis.call('GET', answer)
if earlier then return tonumber(earlier) end

redis.call('HSETNX', first_ids, day, redis.call('RPUSH', usage, row))
for at = 5, #KEYS do
  redis.call('HINCRBY', KEYS[at], 'tokens', tokens)
  redis.call('HINCRBY', KEYS[at], 'cost', cost)
  redis.call('HINCRBY', KEYS[at], 'uncounted_tokens', ARGV[2 * at - 3])
  redis.call('HINCRBY', KEYS[at], 'uncounted_cost', ARGV[2 * at - 2])
  redis.call('EXPIRE', KEYS[at], account_lifetime_s)
end
local was_held = redis.call('ZREMRANGEBYLEX', reservations, low, high)
redis.call('SET', answer, was_held, 'EX', last_retry_s)
return was_held
