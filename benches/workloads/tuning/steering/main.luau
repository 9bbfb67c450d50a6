local FRAMES, COPIES = 900, 4000

local function limit(v, most)
    local length = vector.magnitude(v)
    if length > most then return v * (most / length) end
    return v
end

local places, burnt = 0, 0

local function update(self, dt)
    local post, at, velocity = self.post + self.drift * dt, self.at, self.velocity
    local force = limit(limit(post - at, 12) - velocity, 6)
    velocity += force * (4 * dt)
    at += velocity * dt
    local frame = self.frame + 1
    self.post, self.at, self.velocity, self.frame = post, at, velocity, frame
    self.fuel += math.clamp(vector.dot(force, force) * 0.1, 0.25, 2) * dt
    if frame == FRAMES then
        places += math.floor((at.x + at.y) * 100)
        burnt += math.floor(self.fuel * 1000)
    end
end

local ships = {}
for n = 1, COPIES do
    ships[n] = {
        at = vector.zero, velocity = vector.zero, fuel = 0, frame = 0,
        post = vector.create(20 + n % 50, 10 + n % 37, 0), drift = vector.create(1 + n % 3, 1 + n % 4, 0),
    }
end
local dt = 1 / 60
for _ = 1, FRAMES do
    for i = 1, COPIES do update(ships[i], dt) end
end
print(string.format("places %d\nburnt %d", places, burnt))
