local FRAMES, PER_FRAME = 1500, 400
local wrap, yield = coroutine.wrap, coroutine.yield
local arrivals, travelled = 0, 0

local handlers = {
    function(distance)
        arrivals, travelled = arrivals + 1, travelled + distance
    end,
}

local function courier(number)
    local route = {}
    for i = 0, 1 + number % 3 do
        route[i + 1] = { x = number % 13 + i, y = number % 7 * i }
    end
    local distance = 0
    for i = 1, #route do
        yield(true)
        local stop = route[i]
        distance = distance + stop.x + stop.y
    end
    for i = 1, #handlers do handlers[i](distance) end
end

local running, count = {}, 0
for frame = 1, FRAMES do
    local kept = 0
    for i = 1, count do
        local resume = running[i]
        if resume() then
            kept = kept + 1
            running[kept] = resume
        end
    end
    if frame < FRAMES - 10 then
        for i = 0, PER_FRAME - 1 do
            local resume = wrap(courier)
            resume(frame + i)
            kept = kept + 1
            running[kept] = resume
        end
    end
    count = kept
end
print(string.format("arrivals %d\ntravelled %d", arrivals, travelled))
