-- Drives `aego lsp` through Neovim's own client, set up with the lines in docs/editors.md.
-- From the repository's root, with aego on the PATH: nvim --clean -l host-std/editors/neovim/test.lua

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
vim.cmd("filetype on")
assert(loadstring(manual:match("```lua\n(.-)```")))()

local root = vim.fn.tempname() .. "/my игра"
local function write(path, text)
  vim.fn.mkdir(vim.fs.dirname(root .. "/" .. path), "p")
  vim.fn.writefile(vim.split(text, "\n"), root .. "/" .. path)
end
write("project.aego", 'project version=1 { module="town" }')
write("scripts/shop/till.aes", [[
package shop

script Till {
    // Coins taken so far.
    @export var Coins int
}]])
write("scripts/hero/hero.aes", [[
package hero

import "aego/log"
import "town/shop"

script Hero {
    var till ScriptRef<shop.Till>

    func Ready() {
        log.Info("Привет😀" + string(till.Coins) + missing)
    }
}]])

local function expect(got, wanted)
  assert(vim.deep_equal(got, wanted), "got " .. vim.inspect(got) .. ", wanted " .. vim.inspect(wanted))
end

local function wait_for_diagnostics(count)
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == count end), vim.inspect(vim.diagnostic.get(0)))
  return vim.diagnostic.get(0)
end

local LINE = 10
local function line() return vim.fn.getline(LINE) end

--- Sends a request with the cursor at the start of `word` on the line under test.
local function ask(method, word, extra)
  vim.api.nvim_win_set_cursor(0, { LINE, line():find(word, 1, true) - 1 })
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), extra or {})
  local reply = assert(vim.lsp.get_clients({ bufnr = 0 })[1]:request_sync("textDocument/" .. method, params, 20000, 0))
  expect(reply.err, nil)
  return reply.result
end

vim.cmd.edit(vim.fn.fnameescape(root .. "/scripts/hero/hero.aes"))
local problem = wait_for_diagnostics(1)[1]
expect({ problem.code, line():sub(problem.col + 1, problem.end_col) }, { "AES2001", "missing" })

-- The fix is never saved.
vim.api.nvim_buf_set_text(0, LINE - 1, problem.col, LINE - 1, problem.end_col, { "string(1)" })
wait_for_diagnostics(0)

expect(ask("hover", "Coins").contents.value, "```aego\n@export var Coins int\n```\n\nCoins taken so far.")
expect(vim.tbl_map(function(item) return item.label end, ask("completion", "Coins").items), { "Coins" })

local till = root .. "/scripts/shop/till.aes"
local definition = ask("definition", "Coins")
expect({ vim.uri_to_fname(definition.uri), definition.range.start }, { till, { line = 4, character = 16 } })
local stub = ask("definition", "Info")
expect(vim.fn.readfile(vim.uri_to_fname(stub.uri))[stub.range.start.line + 1]:sub(1, 10), "func Info(")

vim.lsp.util.apply_workspace_edit(ask("rename", "Coins", { newName = "Cash" }), "utf-16")
expect(line(), '        log.Info("Привет😀" + string(till.Cash) + string(1))')
expect(vim.fn.getbufline(vim.fn.bufnr(till), 5, 6), { '    @former("Coins")', "    @export var Cash int" })

local tidy = line()
vim.fn.setline(LINE, (tidy:gsub(" ", "")))
vim.lsp.buf.format({ timeout_ms = 20000 })
expect(line(), tidy)

print("neovim: ok\n")
