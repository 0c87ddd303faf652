-- Counts one call against every key, or none.
-- ARGV: the time in Unix seconds, then each key's limit.
-- Returns {0, 0}, or the place of the first full key and the seconds until its hour ends.
local HOUR, WEEK = 3600, 604800
local now, counters = tonumber(ARGV[1]), {}
for i, key in ipairs(KEYS) do
  local stored = redis.call('HMGET', key, 'hour', 'calls')
  local hour, calls = tonumber(stored[1] or 0), tonumber(stored[2] or 0)
  -- The hour never goes back with the clock.
  if now >= (hour + 1) * HOUR then
    hour, calls = math.floor(now / HOUR), 0
  end
  local left = (hour + 1) * HOUR - now
  if calls >= tonumber(ARGV[i + 1]) then
    return {i, left}
  end
  counters[i] = {hour = hour, calls = calls + 1, left = left}
end
for i, counter in ipairs(counters) do
  redis.call('HSET', KEYS[i], 'hour', counter.hour, 'calls', counter.calls)
  redis.call('EXPIRE', KEYS[i], counter.left + WEEK)
end
return {0, 0}
