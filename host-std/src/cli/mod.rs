//! The command line, for any [`Engine`]. Each command has a file.

#[cfg(feature = "compiler")]
mod commands;
mod game;
mod player;

use std::ffi::OsString;
use std::process::ExitCode;

#[cfg(feature = "compiler")]
pub use commands::main;
pub use game::{game, game_on};
pub use player::player;

#[cfg(doc)]
use crate::Engine;
use crate::{Error, Result, console};

/// Parses `args`, which begin with the program's name. A long flag may have one dash.
pub(crate) fn parse<P: clap::Parser>(
    args: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<P, clap::Error> {
    let command = P::command();
    let mut literal = false;
    let widen = |arg: OsString| {
        literal |= arg == "--";
        let flag = arg.to_str().and_then(|arg| arg.strip_prefix('-')).filter(|_| !literal);
        let is_long = |flag: &&str| has_flag(&command, flag.split('=').next().unwrap_or(flag));
        flag.filter(is_long).map(|flag| format!("--{flag}").into()).unwrap_or(arg)
    };
    let args: Vec<OsString> = args.into_iter().map(Into::into).map(widen).collect();
    P::from_arg_matches_mut(&mut command.try_get_matches_from(args)?)
}

fn has_flag(command: &clap::Command, name: &str) -> bool {
    matches!(name, "help" | "version")
        || command.get_arguments().any(|arg| arg.get_long() == Some(name))
        || command.get_subcommands().any(|command| has_flag(command, name))
}

/// Runs a program on the process's arguments, and reports how it ended.
fn execute<P: clap::Parser>(program: impl FnOnce(P) -> Result) -> ExitCode {
    let outcome = match parse(std::env::args_os()) {
        Ok(args) => program(args),
        Err(usage) if usage.use_stderr() => {
            _ = usage.print();
            return ExitCode::from(2);
        }
        Err(help) => console::print(help),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error != Error::Reported {
        console::complain(format_args!("aego: {error}"));
    }
    ExitCode::from(error.exit_code())
}
