-- tolerance: 0.0001 water relief
local SIDE = 560
local floor = math.floor

local function lattice(x, y)
    local n = (x * 374761 + y * 668265) % 1000003
    return n * n % 1021 / 1021
end

local function lerp(a, b, t) return a + (b - a) * t end

local function smooth(t) return t * t * (3 - 2 * t) end

local function noise(x, y)
    local column, row = floor(x), floor(y)
    local u = smooth(x - column)
    local top = lerp(lattice(column, row), lattice(column + 1, row), u)
    local bottom = lerp(lattice(column, row + 1), lattice(column + 1, row + 1), u)
    return lerp(top, bottom, smooth(y - row))
end

local function height(x, y)
    return noise(x, y) * 0.5 + noise(x * 2, y * 2) * 0.3 + noise(x * 4, y * 4) * 0.2
end

local function isWater(h) return h < 0.4 end

local water, relief = 0, 0
for y = 0, SIDE - 1 do
    for x = 0, SIDE - 1 do
        local h = height(x * 0.03125, y * 0.03125)
        if isWater(h) then
            water = water + 1
        else
            relief = relief + floor(h * 1000)
        end
    end
end
print(string.format("water %d\nrelief %d", water, relief))
