local ROUNDS, COUNT = 30000, 200
local floor = math.floor

local function clamp(v, low, high)
    if v < low then return low end
    if v > high then return high end
    return v
end

local units, seed, fallen, routs = {}, 7, 0, 0

local function roll(sides)
    seed = seed * 48271 % 2147483647
    return seed % sides
end

local function strike(target, power)
    local damage = clamp(power - target.armor, 1, 25)
    local hp, morale = target.hp - damage, target.morale - floor(damage / 4)
    if hp <= 0 then
        fallen = fallen + 1
        hp, morale, target.fleeing = 100, 50, false
    elseif morale < 10 and not target.fleeing then
        target.fleeing = true
        routs = routs + 1
    end
    target.hp, target.morale = hp, morale
end

for i = 0, COUNT - 1 do
    units[i + 1] = { role = i % 4, hp = 100, morale = 20 + i % 30, armor = i % 7, fleeing = false }
end
for _ = 1, ROUNDS do
    for i = 1, COUNT do
        local unit = units[i]
        if unit.fleeing then
            local morale = unit.morale
            unit.morale, unit.fleeing = morale + 3, morale < 30
        else
            local index = roll(COUNT) + 1
            local other, role = units[index], unit.role
            if role == 2 then
                if other.hp < 60 or index % 2 == i % 2 then
                    other.hp = clamp(other.hp + 8, 0, 100)
                end
            elseif role == 3 and unit.hp > 50 then
                strike(other, 20)
            elseif role == 1 then
                strike(other, 4 + roll(12))
            else
                strike(other, 10)
            end
        end
    end
end
print(string.format("fallen %d\nrouts %d", fallen, routs))
