use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use aego_vm::bundle::Bundle;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::{Console, Engine, Error, Result, RunOptions, Session, files};

/// Runs an Aego Script bundle.
#[derive(clap::Parser)]
#[command(name = "aego-player", version)]
struct Args {
    /// A .aeb file
    bundle: PathBuf,
    #[command(flatten)]
    options: RunOptions,
}

/// The `aego-player` command, with the bindings and the frame loop of `E`.
pub fn player<E: Engine>() -> ExitCode {
    super::execute(|args: Args| play_file::<E>(&args.bundle, args.options))
}

pub(crate) fn play_file<E: Engine>(path: &Path, mut options: RunOptions) -> Result {
    let bundle = read_bundle(path)?;
    if !aego_vm::world::is_sandbox(&Bundle::parse(&bundle)?) {
        options.saves.get_or_insert_with(|| path.with_extension("saves"));
    }
    play::<E>(&bundle, &options, |session| until_interrupted(session, |_| {}))
}

/// The bytes of a file that is a bundle.
pub(crate) fn read_bundle(path: &Path) -> Result<Vec<u8>> {
    let bytes = files::read(path)?;
    Bundle::parse(&bytes).map_err(|cause| Error::at(path, Error::from(cause)))?;
    Ok(bytes)
}

/// Runs on the terminal. A fault fails the command.
pub(crate) fn play<E: Engine>(
    bundle: &[u8],
    options: &RunOptions,
    in_real_time: impl FnOnce(&mut Session<'_, E>) -> Result,
) -> Result {
    let console = Console::default();
    crate::session::run_with::<E>(bundle, options, &console, in_real_time)?;
    if console.faults() == 0 { Ok(()) } else { Err(Error::Reported) }
}

/// Runs in real time. Ctrl-C lets the frame finish, and a second one ends the process at once.
pub(crate) fn until_interrupted<'m, E: Engine>(
    session: &mut Session<'m, E>,
    mut before_frame: impl FnMut(&mut Session<'m, E>),
) -> Result {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, interrupted.clone())
            .and_then(|_| flag::register(signal, interrupted.clone()))
            .map_err(Error::failed)?;
    }
    session.run_in_real_time(|session| {
        before_frame(session);
        !interrupted.load(Ordering::Relaxed)
    })
}
