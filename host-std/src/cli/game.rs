//! A shipped game: a player with its scripts built in as native code.

use std::path::PathBuf;
use std::process::ExitCode;

use aego_vm::native::Native;

use super::player::{play, play_file, until_interrupted};
use crate::{Engine, Error, RunOptions, Standard};

/// Runs the game that is built into this program.
#[derive(clap::Parser)]
struct Args {
    /// A .aeb file to run in its place, interpreted
    #[arg(long, value_name = "FILE.aeb")]
    patch: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

/// The whole `main` of a game on the [`Standard`] engine. It takes the flags of `aego run`.
pub fn game(native: &'static Native) -> ExitCode {
    game_on::<Standard>(native)
}

/// [`game`], with the bindings and the frame loop of `E`.
pub fn game_on<E: Engine>(native: &'static Native) -> ExitCode {
    super::execute(|Args { patch, mut options }| {
        options.native = Some(native);
        if options.saves.is_none() {
            let program = std::env::current_exe().map_err(Error::failed)?;
            options.saves = Some(program.with_extension("saves"));
        }
        match patch {
            Some(path) => play_file::<E>(&path, options),
            None => {
                play::<E>(native.bytes(), &options, |session| until_interrupted(session, |_| {}))
            }
        }
    })
}
