-- One crawl's queue in Redis. Each call is atomic, so a worker can die between any two.
-- ARGV: the operation, the key prefix, the depth limit, the page budget (0 for none), its own arguments, the epoch.
--
--   pages            hash  key -> [state, depth, lane, traits, place]; the seen-set
--   tasks, links     hash  key -> the task as JSON; the keys that it links to
--   lanes            zset  "site host", scored by when each was last served
--   buckets:LANE     hash  "depth traits" -> how many wait
--   queue:LANE:B     zset  key, scored by place
--   leases           zset  key, scored by when its worker is presumed dead
--   taken            hash  site -> pages counted against the budget
--   turn:H, busy:H         a host's pause, and the requests that are open to it

local operation, prefix, depth_limit, budget = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local given = cjson.decode(ARGV[5])
local STATE, DEPTH, LANE, TRAITS, PLACE = 1, 2, 3, 4, 5

local function run(command, key, ...) return redis.call(command, prefix .. key, ...) end
if run('HGET', 'facts', 'epoch') ~= ARGV[6] then
  return redis.error_reply("the crawl's shared state is gone, as after a restart without persistence")
end

local function now() local time = redis.call('TIME') return time[1] + time[2] / 1e6 end
local function load(key) local page = run('HGET', 'pages', key) return page and cjson.decode(page) end
local function save(key, page, state) page[STATE] = state run('HSET', 'pages', key, cjson.encode(page)) end
local function bucket_of(page) return page[DEPTH] .. ' ' .. page[TRAITS] end
local function site_of(lane) return string.match(lane, '^%S+') end

local function is_spent(lane)
  return budget > 0 and site_of(lane) ~= '0' and tonumber(run('HGET', 'taken', site_of(lane)) or 0) >= budget
end

local function count(page, change)
  if page[TRAITS] ~= 'sitemap' then run('HINCRBY', 'taken', site_of(page[LANE]), change) end
end

local function enqueue(key, page)
  if page[DEPTH] > depth_limit then return save(key, page, 'deep') end
  save(key, page, 'waiting')
  run('ZADD', 'queue:' .. page[LANE] .. ':' .. bucket_of(page), page[PLACE], key)
  run('HINCRBY', 'buckets:' .. page[LANE], bucket_of(page), 1)
  run('HINCRBY', 'facts', 'waiting', 1)
  run('ZADD', 'lanes', 'NX', 0, page[LANE])
end

local function dequeue(key, page)
  local buckets = 'buckets:' .. page[LANE]
  if run('ZREM', 'queue:' .. page[LANE] .. ':' .. bucket_of(page), key) == 0 then return end
  run('HINCRBY', 'facts', 'waiting', -1)
  if run('HINCRBY', buckets, bucket_of(page), -1) == 0 then run('HDEL', buckets, bucket_of(page)) end
  if run('EXISTS', buckets) == 0 then run('ZREM', 'lanes', page[LANE]) end
end

local function add(entries)
  for _, entry in ipairs(entries) do
    if run('HEXISTS', 'pages', entry.key) == 0 then
      run('HSET', 'tasks', entry.key, entry.task)
      enqueue(entry.key, {'', entry.depth, entry.lane, entry.traits, run('HINCRBY', 'facts', 'places', 1)})
    elseif entry.has_images and run('HEXISTS', 'tasks', entry.key) == 1 then
      run('HSET', 'listed', entry.key, entry.task)
    end
  end
end

-- These pages are `depth` hops from a seed. Tell those that thought it more, and then their links.
local function shorten(keys, depth)
  while #keys > 0 and depth <= depth_limit do
    local further = {}
    for _, key in ipairs(keys) do
      local page = load(key)
      if page and page[DEPTH] > depth then
        dequeue(key, page)
        page[DEPTH] = depth
        if page[STATE] == 'waiting' or page[STATE] == 'deep' then enqueue(key, page) else save(key, page, page[STATE]) end
        for link in string.gmatch(run('HGET', 'links', key) or '', '%d+') do table.insert(further, link) end
      end
    end
    keys, depth = further, depth + 1
  end
end

local function close(key, page)
  dequeue(key, page)
  save(key, page, 'done')
  run('ZREM', 'leases', key)
  run('HDEL', 'tasks', key)
  run('HDEL', 'listed', key)
end

local operations = {}

function operations.add() add(given) end

function operations.lanes()
  for _, key in ipairs(run('ZRANGEBYSCORE', 'leases', 0, now(), 'LIMIT', 0, 1000)) do
    local page = load(key)
    run('ZREM', 'leases', key)
    count(page, -1)
    enqueue(key, page)
  end
  local lanes = {}
  for _, lane in ipairs(run('ZRANGE', 'lanes', 0, 127)) do
    if is_spent(lane) then run('ZREM', 'lanes', lane) else table.insert(lanes, lane) end
  end
  return lanes
end

function operations.take()
  local at = given.newest and -1 or 0
  local key = run('ZRANGE', 'queue:' .. given.lane .. ':' .. given.bucket, at, at)[1]
  if not key or is_spent(given.lane) then return false end
  local page = load(key)
  run('ZADD', 'lanes', 'XX', now(), given.lane)
  dequeue(key, page)
  count(page, 1)
  save(key, page, 'open')
  run('ZADD', 'leases', now() + given.lease, key)
  return {run('HGET', 'tasks', key), run('HGET', 'listed', key)}
end

function operations.finish()
  local entry = given.page
  local page = load(entry.key) or {'open', entry.depth, entry.lane, entry.traits, 0}
  add(given.found)
  if #given.links > 0 then run('HSET', 'links', entry.key, table.concat(given.links, ' ')) end
  shorten(given.links, page[DEPTH] + 1)
  if given.written then close(entry.key, page) end
end

function operations.discard()
  local page = load(given.key)
  if not page then return end
  count(page, -1)
  close(given.key, page)
  if run('EXISTS', 'buckets:' .. page[LANE]) == 1 then run('ZADD', 'lanes', 'NX', 0, page[LANE]) end
end

function operations.renew()
  for _, key in ipairs(given.pages) do run('ZADD', 'leases', 'XX', now() + given.lease, key) end
  for _, open in ipairs(given.requests) do
    run('ZADD', 'busy:' .. open[1], 'XX', now() + given.lease, open[2])
    run('EXPIRE', 'busy:' .. open[1], math.ceil(given.lease))
  end
end

-- Milliseconds to wait, or 0 with the turn taken.
function operations.turn()
  local wait, busy = run('PTTL', 'turn:' .. given.host), 'busy:' .. given.host
  if wait > 0 then return wait end
  run('ZREMRANGEBYSCORE', busy, 0, now())
  if run('ZCARD', busy) >= given.most then return 10 end
  run('ZADD', busy, now() + given.lease, given.token)
  run('EXPIRE', busy, math.ceil(given.lease))
  if given.gap > 0 then run('SET', 'turn:' .. given.host, 1, 'PX', given.gap) end
  return 0
end

function operations.pause()
  if run('PTTL', 'turn:' .. given.host) < given.gap then run('SET', 'turn:' .. given.host, 1, 'PX', given.gap) end
end

function operations.is_over()
  return (run('EXISTS', 'lanes') + run('EXISTS', 'leases') == 0) and 1 or 0
end

return operations[operation]()
