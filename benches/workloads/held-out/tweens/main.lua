-- tolerance: 0.0001 places
local FRAMES, COPIES = 1200, 4000

local function inOutQuad(t)
    if t < 0.5 then return 2 * t * t end
    local back = 2 - 2 * t
    return 1 - back * back / 2
end

-- Each glider reuses one tween record, and starts the next leg without a coroutine.
local function glide(self)
    local seed, node = self.seed * 48271 % 2147483647, self.node
    self.seed, self.time, self.duration = seed, 0.0, (10 + seed % 20 + 0.5) / 60
    self.fromX, self.fromY, self.toX, self.toY = node.x, node.y, seed % 100, seed % 61
end

local gliders, legs, dt = {}, 0, 1 / 60
for i = 1, COPIES do
    gliders[i] = { seed = i * 7919, node = { x = 0.0, y = 0.0 }, ease = inOutQuad, done = false }
    glide(gliders[i])
end
for _ = 1, FRAMES - 1 do
    for i = 1, COPIES do
        local self = gliders[i]
        if self.done then
            self.done, legs = false, legs + 1
            glide(self)
        end
        local time, duration, node = self.time + dt, self.duration, self.node
        self.time = time
        if time >= duration then
            node.x, node.y, self.done = self.toX, self.toY, true
        else
            local t, x, y = self.ease(time / duration), self.fromX, self.fromY
            node.x, node.y = x + (self.toX - x) * t, y + (self.toY - y) * t
        end
    end
end
local places = 0
for i = 1, COPIES do
    local node = gliders[i].node
    places = places + math.floor((node.x + node.y) * 100)
end
print(string.format("legs %d\nplaces %d", legs, places))
