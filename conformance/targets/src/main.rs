//! The desktop half of `conformance/cross`, which builds the programs that this starts.

mod examples;
mod footprint;
#[path = "../../../host-embedded/firmware/src/job.rs"]
mod job;
mod native;
#[path = "../../../host-embedded/firmware/src/recording.rs"]
mod recording;
mod suite;
mod target;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use aego::compiler::BuildOptions;
use aego::{Compiler, Error, Result, RunOptions, Standard, files, manifest};
use target::Target;

/// A file of the repository.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn script(name: &str) -> PathBuf {
    source("host-embedded/firmware/scripts").join(name)
}

/// A script file or a project, for the standard library.
fn build(path: &Path) -> Result<Vec<u8>> {
    Compiler::open(path, manifest::of::<Standard>()?)?.build(BuildOptions::default())?.into_bundle()
}

/// `aego run`, with the emulator's own streams and exit code.
fn run(target: &str, bundle: &str, flags: &[String]) -> Result<ExitCode> {
    let (target, options) = (Target::named(target)?, RunOptions::from_flags(flags)?);
    let bundle = files::read(bundle.as_ref())?;
    let image = target.runner_image(&target.job(&bundle, &options)?, &bundle, &options)?;
    let status = target.emulator("runner", &image, None)?.command.status();
    let code = status.map_err(Error::failed)?.code().and_then(|code| code.try_into().ok());
    Ok(code.map_or(ExitCode::FAILURE, |code: u8| code.into()))
}

fn main() -> ExitCode {
    let args = Vec::from_iter(std::env::args().skip(1));
    let succeeded = |()| ExitCode::SUCCESS;
    let outcome = match args.split_first().map(|(command, rest)| (&**command, rest)) {
        Some(("run", [target, bundle, flags @ ..])) => run(target, bundle, flags),
        Some(("test", args)) => suite::test(args).map(succeeded),
        Some(("footprint", scripts)) => footprint::measure(scripts).map(succeeded),
        Some(("examples", [])) => examples::check().map(succeeded),
        Some(("translate", [folder, first, step])) => {
            native::write(folder, first, step).map(succeeded)
        }
        Some(("native", [first, step])) => native::test(first, step).map(succeeded),
        _ => Err(Error::Usage("run this through conformance/cross".into())),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("cross: {error}");
        error.exit_code().into()
    })
}
