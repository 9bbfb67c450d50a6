local GENERATIONS, SIDE = 800, 96

local function grid()
    local rows = {}
    for y = 1, SIDE + 2 do
        local row = {}
        for x = 1, SIDE + 2 do row[x] = 0 end
        rows[y] = row
    end
    return rows
end

local function advance(old, next)
    local alive = 0
    for y = 2, SIDE + 1 do
        local above, row, below, out = old[y - 1], old[y], old[y + 1], next[y]
        for x = 2, SIDE + 1 do
            local left, right = x - 1, x + 1
            local n = above[left] + above[x] + above[right] + row[left]
                + row[right] + below[left] + below[x] + below[right]
            if n == 3 or n == 2 and row[x] == 1 then
                out[x] = 1
                alive = alive + 1
            else
                out[x] = 0
            end
        end
    end
    return alive
end

local a, b, seed = grid(), grid(), 3
for y = 2, SIDE + 1 do
    for x = 2, SIDE + 1 do
        seed = seed * 48271 % 2147483647
        a[y][x] = seed % 5 >= 3 and 1 or 0
    end
end
local total = 0
for _ = 1, GENERATIONS do
    total = total + advance(a, b)
    a, b = b, a
end
print(string.format("alive %d", total))
