local FRAMES, PLAYERS = 2500, 200

local function pad(text, width)
    while #text < width do text = " " .. text end
    return text
end

local names, scores, shown, bytes, changed = {}, {}, {}, 0, 0
for i = 0, PLAYERS - 1 do
    names[i + 1], scores[i + 1], shown[i + 1] = "player_" .. i * i, 0, ""
end
local tostring = tostring
for frame = 1, FRAMES do
    for i = 1, PLAYERS do
        local score = scores[i]
        if (i - 1 + frame) % 3 == 0 then
            score = score + (i - 1) % 17 + 1
            scores[i] = score
        end
        local row = i .. ". " .. names[i] .. " |" .. pad(tostring(score), 6)
        if score % 10 == 0 then row = row .. " *" end
        if row ~= shown[i] then
            shown[i] = row
            changed = changed + 1
        end
    end
    bytes = bytes + #table.concat(shown, "\n") + 1
end
print(string.format("bytes %d\nchanged %d", bytes, changed))
