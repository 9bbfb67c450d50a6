local WORDS, LONGEST = 200, 24

local function distance(a, b, table)
    local width = #b
    for i = 1, #a do
        local above, row, letter = table[i], table[i + 1], a[i]
        for j = 1, width do
            local change = above[j]
            if letter ~= b[j] then change = change + 1 end
            local up, left = above[j + 1], row[j]
            if left < up then up = left end
            if up < change then change = up + 1 end
            row[j + 1] = change
        end
    end
    return table[#a + 1][width + 1]
end

local table, words, seed = {}, {}, 5
for i = 0, LONGEST do
    local row = { i }
    for j = 1, LONGEST do row[j + 1] = j end
    table[i + 1] = row
end
for i = 0, WORDS - 1 do
    local word = {}
    for j = 1, 8 + i % 17 do
        seed = seed * 48271 % 2147483647
        word[j] = seed % 12
    end
    words[i + 1] = word
end
local total = 0
for i = 1, WORDS do
    for j = 1, WORDS do total = total + distance(words[i], words[j], table) end
end
print(string.format("total %d", total))
