//! Plays `examples/siege` with a snapshot of each recent frame. When the keep is nearly lost it goes back a
//! second, twice: first to replay it exactly, and then to repair the keep in time.

use std::error::Error;

use aego::vm::Snapshot;
use aego::vm::world::input::Key;
use aego::{Compiler, Console, Memory, RunOptions, Session, Standard, manifest};

/// How many frames back the player can go.
const HISTORY: usize = 60;
const SNAPSHOT_BYTES: usize = 64 << 10;
/// The frame of the last strike.
const REGRET: usize = 403;

fn main() -> Result<(), Box<dyn Error>> {
    let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../siege");
    let bundle = Compiler::open(project, manifest::of::<Standard>()?)?
        .build(Default::default())?
        .into_bundle()?;
    let (mut memory, console) = (Memory::default(), Console::default());
    let mut game =
        Session::<Standard>::start(&mut memory, &bundle, &RunOptions::default(), &console)?;
    let say = |text: &str| console.log(aego::console::Level::Info, text);

    let mut buffers = vec![0; HISTORY * SNAPSHOT_BYTES];
    let mut history = Vec::from_iter(buffers.chunks_mut(SNAPSHOT_BYTES).map(Snapshot::new));
    for frame in 0..REGRET {
        game.vm.snapshot(&mut game.host, &mut history[frame % HISTORY])?;
        game.run_frames(1);
    }
    let (oldest, first_time) = (&history[REGRET % HISTORY], game.state_hash()?);

    say("<< one second back, with the same input");
    game.vm.restore(&mut game.host, oldest)?;
    game.run_frames(HISTORY as u64);
    say(if game.state_hash()? == first_time {
        "the state is the same"
    } else {
        "the state differs"
    });

    say("<< one second back, and R is pressed");
    game.vm.restore(&mut game.host, oldest)?;
    game.host.world.set_key(Key::named("R").ok_or("no such key")?, true);
    game.run_frames(HISTORY as u64 + 1);
    Ok(console.flush()?)
}
