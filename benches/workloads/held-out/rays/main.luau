local SIDE = 600

local function hit(sphere, direction)
    local centre, radius = sphere.centre, sphere.radius
    local along = vector.dot(centre, direction)
    local aside = centre - direction * along
    local inside = radius * radius - vector.dot(aside, aside)
    if inside < 0 then return 1000 end
    return along - math.sqrt(inside)
end

local spheres = {}
for i = 0, 15 do
    local centre = vector.create(i % 4 * 3 - 4.5, i // 4 * 3 - 4.5, 10 + i % 5)
    spheres[i + 1] = { centre = centre, radius = 1 + i % 3 * 0.5 }
end
local lamp, covered, light = vector.create(0.6, 0, -0.8), 0, 0
for y = 0, SIDE - 1 do
    for x = 0, SIDE - 1 do
        local direction = vector.normalize(vector.create(x / SIDE - 0.5, y / SIDE - 0.5, 1))
        local nearest, which = 1000, nil
        for _, sphere in spheres do
            local t = hit(sphere, direction)
            if t < nearest then nearest, which = t, sphere end
        end
        if which then
            local normal = (direction * nearest - which.centre) / which.radius
            light += math.floor(math.max(vector.dot(normal, lamp), 0) * 255)
            covered += 1
        end
    end
end
print(string.format("covered %d\nlight %d", covered, light))
