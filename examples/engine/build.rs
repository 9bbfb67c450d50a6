//! Compiles the game's scripts against the engine's own bindings.

#[path = "src/fleet/mod.rs"]
#[allow(dead_code, reason = "only the bindings are needed here")]
mod fleet;

fn main() -> aego::Result {
    let bindings = aego::manifest::of::<fleet::Fleet>()?;
    aego::build_script::bundle("game", bindings, Default::default(), "game.aeb")
}
