-- tolerance: 0.0005 covered light
local SIDE = 600
local sqrt, floor = math.sqrt, math.floor

local function hit(sphere, dx, dy, dz)
    local cx, cy, cz, radius = sphere.x, sphere.y, sphere.z, sphere.radius
    local along = cx * dx + cy * dy + cz * dz
    local ax, ay, az = cx - dx * along, cy - dy * along, cz - dz * along
    local inside = radius * radius - (ax * ax + ay * ay + az * az)
    if inside < 0 then return 1000.0 end
    return along - sqrt(inside)
end

local spheres = {}
for i = 0, 15 do
    spheres[i + 1] = { x = i % 4 * 3 - 4.5, y = floor(i / 4) * 3 - 4.5, z = 10.0 + i % 5, radius = 1 + i % 3 * 0.5 }
end
local covered, light = 0, 0
for y = 0, SIDE - 1 do
    for x = 0, SIDE - 1 do
        local dx, dy = x / SIDE - 0.5, y / SIDE - 0.5
        local dz = 1 / sqrt(dx * dx + dy * dy + 1)
        dx, dy = dx * dz, dy * dz
        local nearest, which = 1000.0, nil
        for i = 1, #spheres do
            local sphere = spheres[i]
            local t = hit(sphere, dx, dy, dz)
            if t < nearest then nearest, which = t, sphere end
        end
        if which then
            local lit = ((dx * nearest - which.x) * 0.6 - (dz * nearest - which.z) * 0.8) / which.radius
            if lit > 0 then light = light + floor(lit * 255) end
            covered = covered + 1
        end
    end
end
print(string.format("covered %d\nlight %d", covered, light))
