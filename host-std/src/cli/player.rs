use std::path::{Path, PathBuf};
use std::process::ExitCode;

use aego_vm::bundle::Bundle;

use crate::{Console, Engine, Error, Result, RunOptions, files};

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
    super::execute(|args: Args| play::<E>(&read_bundle(&args.bundle)?, &args.options))
}

/// The bytes of a file that is a bundle.
pub(crate) fn read_bundle(path: &Path) -> Result<Vec<u8>> {
    let bytes = files::read(path)?;
    Bundle::parse(&bytes).map_err(|cause| Error::at(path, Error::from(cause)))?;
    Ok(bytes)
}

/// Runs on the terminal. A fault fails the command.
pub(crate) fn play<E: Engine>(bundle: &[u8], options: &RunOptions) -> Result {
    let console = Console::default();
    crate::run::<E>(bundle, options, &console)?;
    if console.faults() == 0 { Ok(()) } else { Err(Error::Reported) }
}
