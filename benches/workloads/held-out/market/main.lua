local DAYS, TRADERS, GOODS = 4000, 100, 10

-- Structs are flattened and changed in place, so that nothing is allocated.
local function quote(good)
    if good.stock < 20 then return good.buy + 5, good.sell + 4 end
    return good.buy, good.sell
end

local function pay(trader, gold, load)
    trader.gold, trader.load = trader.gold - gold, trader.load + load
end

local goods, traders, deals = {}, {}, 0

local function trade(trader, what, day)
    local good, held = goods[what], trader.held
    local buy, sell = quote(good)
    local wants = (day + trader.likes + what - 1) % 3 ~= 0
    if wants and good.stock > 0 and trader.gold >= buy and trader.load + good.weight <= 60 then
        pay(trader, buy, good.weight)
        held[what], good.stock, deals = held[what] + 1, good.stock - 1, deals + 1
    elseif held[what] > 0 then
        pay(trader, -sell, -good.weight)
        held[what], good.stock, deals = held[what] - 1, good.stock + 1, deals + 1
    end
end

for i = 0, GOODS - 1 do
    goods[i + 1] = { buy = 10 + 3 * i, sell = 9 + 3 * i, stock = 120, weight = 1 + i % 5 }
end
for i = 0, TRADERS - 1 do
    local held = {}
    for j = 1, GOODS do held[j] = 0 end
    traders[i + 1] = { gold = 300, load = 0, likes = i % 7, held = held }
end
for day = 0, DAYS - 1 do
    for who = 1, TRADERS do
        local trader = traders[who]
        trader.gold = trader.gold + 4
        for what = 1, GOODS do trade(trader, what, day) end
    end
end
local gold = 0
for i = 1, TRADERS do gold = gold + traders[i].gold end
print(string.format("deals %d\ngold %d", deals, gold))
