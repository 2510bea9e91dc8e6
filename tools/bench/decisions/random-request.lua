-- For wrk: sends requests picked at random from a file of them, each ended by a form feed.

local requests = {}

function init(args)
  for text in io.open(args[1], 'rb'):read('*a'):gmatch('([^\f]+)\f') do
    requests[#requests + 1] = text
  end
  math.randomseed(os.time())
end

function request()
  return requests[math.random(#requests)]
end

function done(summary)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format('result %d %d %d %d', summary.requests, summary.duration, errors.status, broken))
end
