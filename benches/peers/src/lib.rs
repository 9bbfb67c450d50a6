//! Each engine, set up as a game would ship it.

use aego::compiler::Manifest;
use aego::vm::bind::Bindings;
use aego::vm::bundle::Bundle;
use aego::vm::{Capacities, Host, Instance, NodeRef, ScriptId, Settings, Vm};
use mlua::Lua;
use mlua::chunk::Compiler;

/// Optimised, and sandboxed, without which Luau skips its fast paths for built-ins.
pub fn luau() -> mlua::Result<Lua> {
    let lua = Lua::new();
    lua.set_compiler(Compiler::new().set_optimization_level(2));
    lua.sandbox(true)?;
    Ok(lua)
}

/// A VM with one ready instance of the script in `text`. Its memory lasts until the process ends.
pub fn aego<H: Host>(
    text: &str,
    host: &mut H,
    bindings: Bindings<'_, H>,
) -> aego::Result<(Vm<'static, H>, Instance)> {
    let bundle = Bundle::parse(aego::compile_text(text, &Manifest::of(bindings)?)?.leak())?;
    let mut vm =
        Box::leak(Box::<aego::Reserve>::default()).load(bundle, &Capacities::DESKTOP, bindings)?;
    vm.configure(Settings { budget: u64::MAX, ..Settings::default() });
    let instance = vm.attach(NodeRef(1), ScriptId(0))?;
    vm.ready(host);
    Ok((vm, instance))
}
