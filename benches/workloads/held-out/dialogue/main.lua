local FRAMES = 2000
local nouns = { "dragon", "baker", "ghost", "king", "goat", "wizard", "guard" }
local verbs = { "greets", "robs", "follows", "curses", "feeds" }
local seed, bytes, threats, first = 9, 0, 0, "zzz"

local function pick(words)
    seed = seed * 48271 % 2147483647
    return words[seed % #words + 1]
end

local function phrase(depth)
    local noun = "the " .. pick(nouns)
    if depth == 0 or seed % 3 == 0 then return noun end
    return noun .. " who " .. pick(verbs) .. " " .. phrase(depth - 1)
end

for _ = 1, FRAMES * 250 do
    local subject = phrase(2)
    local verb = pick(verbs)
    local sentence = subject .. " " .. verb .. " " .. phrase(1)
    if verb == "robs" or verb == "curses" then
        threats = threats + 1
        sentence = sentence .. "!"
    else
        sentence = sentence .. "."
    end
    if sentence < first then first = sentence end
    bytes = bytes + #sentence
end
print(string.format("bytes %d\nthreats %d", bytes + #first, threats))
