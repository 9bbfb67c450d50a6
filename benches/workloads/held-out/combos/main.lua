local FRAMES, COPIES = 1200, 5000

local function next(self, button)
    local stance = self.stance
    if stance == "neutral" then
        if button < 2 then
            return "jab"
        elseif button == 2 then
            return "crouch"
        elseif button == 3 then
            return "block"
        end
    elseif stance == "block" then
        self.meter = self.meter + 1
        if button ~= 0 then return "block" end
    elseif stance == "stunned" then
        local recovery = self.recovery - 1
        self.recovery = recovery
        if recovery > 0 then return "stunned" end
    elseif stance == "jab" then
        self.hits, self.meter = self.hits + 1, self.meter + 3
        if button == 1 then return "hook" end
    elseif stance == "crouch" then
        if button < 3 and self.meter >= 10 then
            self.meter = self.meter - 10
            return "hook"
        end
    else
        self.hits, self.recovery = self.hits + 2, 6
        return "stunned"
    end
    return "neutral"
end

local hits, meter = 0, 0

local function update(self)
    local seed, frame = (self.seed * 75 + 74) % 65537, self.frame + 1
    self.seed, self.stance, self.frame = seed, next(self, seed % 8), frame
    if frame == FRAMES then hits, meter = hits + self.hits, meter + self.meter end
end

local fighters = {}
for i = 1, COPIES do
    fighters[i] = { stance = "neutral", seed = i * 31, meter = 0, recovery = 0, hits = 0, frame = 0 }
end
for _ = 1, FRAMES do
    for i = 1, COPIES do update(fighters[i]) end
end
print(string.format("hits %d\nmeter %d", hits, meter))
