//! The commands that need the compiler.

mod build;
mod check;
mod completions;
mod dump;
mod fmt;
#[cfg(feature = "lsp")]
mod lsp;
mod manifest;
mod new;
mod run;
mod size;
mod test;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use aego_compiler::{BuildOptions, Manifest, Optimise};

use crate::{Compiled, Compiler, Engine, Error, Result};

/// Compiles, checks, tests and runs Aego Script.
#[derive(clap::Parser)]
#[command(name = "aego", version)]
enum Command {
    /// Start a project
    New(new::Args),
    /// Run a script file, a project or a bundle
    Run(run::Args),
    /// Compile a script file or a project to a bundle
    Build(build::Args),
    /// Report the problems of a script file or a project
    Check(check::Args),
    /// Run the Test functions of the _test.aes files
    Test(test::Args),
    /// Show compiled code
    #[command(subcommand)]
    Dump(dump::Args),
    /// Show what a bundle costs in flash, and the memory that capacities need
    Size(size::Args),
    /// Describe this program's bindings, for --manifest
    Manifest(manifest::Args),
    /// Rewrite script files in the one style
    Fmt(fmt::Args),
    /// Serve an editor over stdin and stdout, by the Language Server Protocol
    #[cfg(feature = "lsp")]
    Lsp(lsp::Args),
    /// Print a script that completes this command in a shell
    Completions(completions::Args),
}

/// The whole `aego` command, with the bindings and the frame loop of `E`.
pub fn main<E: Engine>() -> ExitCode {
    super::execute(|command| match command {
        Command::New(args) => args.execute(),
        Command::Run(args) => args.execute::<E>(),
        Command::Build(args) => args.execute::<E>(),
        Command::Check(args) => args.execute::<E>(),
        Command::Test(args) => args.execute::<E>(),
        Command::Dump(args) => args.execute::<E>(),
        Command::Size(args) => args.execute(),
        Command::Manifest(args) => args.execute::<E>(),
        Command::Fmt(args) => args.execute(),
        #[cfg(feature = "lsp")]
        Command::Lsp(args) => args.execute::<E>(),
        Command::Completions(args) => args.execute(),
    })
}

/// The flag of the commands that compile.
#[derive(clap::Args)]
struct OptFlag {
    /// What the optimiser aims for
    #[arg(long, value_enum, default_value_t = Opt::Speed, value_name = "GOAL")]
    opt: Opt,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Opt {
    None,
    Size,
    Speed,
}

impl OptFlag {
    fn options(&self) -> BuildOptions {
        let optimise = match self.opt {
            Opt::None => Optimise::None,
            Opt::Size => Optimise::Size,
            Opt::Speed => Optimise::Speed,
        };
        BuildOptions { optimise, ..BuildOptions::default() }
    }
}

/// The flag of the commands that need to know the bindings, but not to call them.
#[derive(clap::Args)]
struct ManifestFlag {
    /// Compile for the host that wrote this binding manifest
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
}

impl ManifestFlag {
    fn load<E: Engine>(&self) -> Result<Manifest> {
        match &self.manifest {
            Some(path) => crate::manifest::read(path),
            None => crate::manifest::of::<E>(),
        }
    }
}

/// Builds `path` and prints its problems. An error if there is no bundle.
fn compile(path: &Path, manifest: Manifest, options: BuildOptions) -> Result<(Vec<u8>, Compiled)> {
    let mut compiled = Compiler::open(path, manifest)?.build(options)?;
    compiled.report();
    Ok((compiled.bundle.take().ok_or(Error::Reported)?, compiled))
}
