-- After the first three keys come the accounts, each with two arguments: its uncounted tokens and cost.
local reservations, usage, first_ids = unpack(KEYS)
local low, high, row, day, tokens, cost = unpack(ARGV)

-- An account is read only in its own period. Reports come from the rows.
local account_lifetime_s = 40 * 24 * 60 * 60

redis.call('HSETNX', first_ids, day, redis.call('RPUSH', usage, row))
for at = 4, #KEYS do
  redis.call('HINCRBY', KEYS[at], 'tokens', tokens)
  redis.call('HINCRBY', KEYS[at], 'cost', cost)
  redis.call('HINCRBY', KEYS[at], 'uncounted_tokens', ARGV[2 * at - 1])
  redis.call('HINCRBY', KEYS[at], 'uncounted_cost', ARGV[2 * at])
  redis.call('EXPIRE', KEYS[at], account_lifetime_s)
end
return redis.call('ZREMRANGEBYLEX', reservations, low, high)
