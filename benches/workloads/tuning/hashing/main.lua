local ROUNDS, VISITS, SLOTS = 600, 6000, 8191

local function mix(x, y)
    local h = (x * 73856093 + y * 19349663) % 1000003
    return (h * h + 12345) % SLOTS
end

local keys, counts, probes = {}, {}, 0

local function visit(x, y)
    local keys, key, slot = keys, x * 1000 + y + 1, mix(x, y) + 1
    local found = keys[slot]
    while found ~= 0 and found ~= key do
        slot = slot % SLOTS + 1
        probes = probes + 1
        found = keys[slot]
    end
    keys[slot] = key
    local count = counts[slot] + 1
    counts[slot] = count
    return count
end

local seed, repeats = 11, 0
for _ = 1, ROUNDS do
    for i = 1, SLOTS do
        keys[i], counts[i] = 0, 0
    end
    for _ = 1, VISITS do
        seed = seed * 48271 % 2147483647
        repeats = repeats + visit(seed % 89, seed % 97) - 1
    end
end
print(string.format("repeats %d\nprobes %d", repeats, probes))
