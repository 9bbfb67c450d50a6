//! The shipped game: the engine, and the bundle that `build.rs` made.

const GAME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/game.aeb"));

fn main() -> aego::Result {
    let options = aego::RunOptions { frames: Some(600), ..Default::default() };
    aego::run::<fleet::Fleet>(GAME, &options, &aego::Console::default())
}
