local RUNS = 2500

-- Tests are nested, so that no operation waits behind more than four.
local function run(ops, args, stack, slots)
    local at, top = 1, 0
    while true do
        local op, arg = ops[at], args[at]
        at = at + 1
        if op < 3 then
            if op == 0 then
                top = top + 1
                stack[top] = arg
            elseif op == 1 then
                top = top + 1
                stack[top] = slots[arg]
            else
                slots[arg] = stack[top]
                top = top - 1
            end
        elseif op < 6 then
            local b = stack[top]
            top = top - 1
            if op == 3 then
                stack[top] = stack[top] + b
            elseif op == 4 then
                stack[top] = stack[top] * b
            else
                stack[top] = stack[top] % b
            end
        elseif op == 6 then
            local b = stack[top]
            top = top - 1
            stack[top] = stack[top] < b and 1 or 0
        elseif op == 7 then
            if stack[top] ~= 0 then at = arg end
            top = top - 1
        else
            return slots[2]
        end
    end
end

local ops = { 1, 0, 4, 1, 3, 0, 5, 2, 1, 0, 3, 2, 1, 0, 6, 7, 8 }
local args = { 2, 31, 0, 1, 0, 65521, 0, 2, 1, 1, 0, 1, 1, 500, 0, 1, 0 }
local stack, total = { 0, 0, 0, 0 }, 0
for i = 0, RUNS - 1 do
    total = total + run(ops, args, stack, { 0, i })
end
print(string.format("total %d", total))
