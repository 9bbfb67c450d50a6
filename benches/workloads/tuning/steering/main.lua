-- tolerance: 0.001 places burnt
local FRAMES, COPIES = 900, 4000
local sqrt, floor = math.sqrt, math.floor

local function limit(x, y, most)
    local length = sqrt(x * x + y * y)
    if length > most then
        local scale = most / length
        return x * scale, y * scale
    end
    return x, y
end

local places, burnt = 0, 0

local function update(self, dt)
    local postX, postY = self.postX + self.driftX * dt, self.postY + self.driftY * dt
    local x, y, vx, vy = self.x, self.y, self.vx, self.vy
    local wantX, wantY = limit(postX - x, postY - y, 12.0)
    local fx, fy = limit(wantX - vx, wantY - vy, 6.0)
    vx, vy = vx + fx * (4 * dt), vy + fy * (4 * dt)
    x, y = x + vx * dt, y + vy * dt
    local burn = (fx * fx + fy * fy) * 0.1
    if burn < 0.25 then burn = 0.25 elseif burn > 2.0 then burn = 2.0 end
    local frame = self.frame + 1
    self.postX, self.postY, self.x, self.y, self.vx, self.vy = postX, postY, x, y, vx, vy
    self.fuel, self.frame = self.fuel + burn * dt, frame
    if frame == FRAMES then
        places = places + floor((x + y) * 100)
        burnt = burnt + floor(self.fuel * 1000)
    end
end

local ships = {}
for n = 1, COPIES do
    ships[n] = {
        x = 0.0, y = 0.0, vx = 0.0, vy = 0.0, fuel = 0.0, frame = 0,
        postX = 20.0 + n % 50, postY = 10.0 + n % 37, driftX = 1.0 + n % 3, driftY = 1.0 + n % 4,
    }
end
local dt = 1 / 60
for _ = 1, FRAMES do
    for i = 1, COPIES do update(ships[i], dt) end
end
print(string.format("places %d\nburnt %d", places, burnt))
