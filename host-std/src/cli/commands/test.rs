use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use aego_compiler::BuildOptions;
use aego_vm::bundle::FunctionFlags;

use super::{OptFlag, compile};
use crate::console::{FaultReport, Level, Output, Terminal};
use crate::{
    Console, Engine, Error, Memory, Result, RunOptions, Session, Sources, console, determinism,
    manifest,
};

#[derive(clap::Args)]
#[command(mut_arg("budget", |budget| budget.default_value("10000000")))]
pub struct Args {
    /// A _test.aes file or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Only the tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    run: Option<String>,
    /// Run the game twice and compare its state, in place of the tests [default: 600 frames]
    #[arg(long, conflicts_with = "run")]
    determinism: bool,
    /// How many frames lie between the checkpoints of --determinism
    #[arg(long, value_name = "N", default_value_t = 60, requires = "determinism", value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// List the tests that pass too, or what the hash covers
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    opt: OptFlag,
    #[command(flatten)]
    options: RunOptions,
}

/// Logs as a run does, but keeps a fault for the verdict of its test.
#[derive(Default)]
struct Verdicts {
    terminal: Terminal,
    fault: Option<FaultReport>,
}

impl Output for Verdicts {
    fn log(&mut self, level: Level, text: &str) {
        self.terminal.log(level, text);
    }

    fn fault(&mut self, report: FaultReport) {
        self.fault.get_or_insert(report);
    }

    fn flush(&mut self) -> Result {
        self.terminal.flush()
    }
}

impl Args {
    pub fn execute<E: Engine>(self) -> Result {
        if self.determinism {
            return self.check_determinism::<E>();
        }
        let build = BuildOptions { tests: true, ..self.opt.options() };
        let (root, file) = Sources::home_of(&self.path).unzip();
        let (bundle, _) = compile(&root.unwrap_or(self.path), manifest::of::<E>()?, build)?;
        let (console, verdicts) = Console::new(Verdicts::default());
        let mut memory = Memory::default();
        let Session { vm, host, .. } =
            &mut Session::<E>::load(&mut memory, &bundle, &self.options, &console)?;
        let wanted = self.run.unwrap_or_default();
        let tests: Vec<_> = (vm.functions())
            .filter(|(_, record)| record.flags & FunctionFlags::TEST.bits() != 0)
            .filter(|(_, record)| {
                file.as_ref().is_none_or(|file| vm.bundle().name(record.file) == file)
            })
            .map(|(test, record)| {
                (test, [record.package, record.name].map(|n| vm.bundle().name(n)))
            })
            .filter(|(_, [_, name])| name.contains(&wanted))
            .map(|(test, names)| (test, names.join(".")))
            .collect();

        let (say, all, mut failed) =
            (|line: &str| console.log(Level::Info, line), Instant::now(), 0);
        for (test, name) in &tests {
            let one = Instant::now();
            let outcome = vm.call::<(), ()>(host, None, *test, ());
            let fault = verdicts.borrow_mut().fault.take();
            if let Some(fault) = fault {
                failed += 1;
                say(&format!("--- FAIL: {name} {}{}", since(one), details(&fault)));
            } else {
                outcome?;
                if self.verbose {
                    say(&format!("--- PASS: {name} {}", since(one)));
                }
            }
            console.flush()?;
        }
        say(&match (tests.len() - failed, failed) {
            (passed, 0) => format!("ok\t{passed} tests {}", since(all)),
            (passed, _) => format!("FAIL\t{passed} passed, {failed} failed {}", since(all)),
        });
        console.flush()?;
        if failed == 0 { Ok(()) } else { Err(Error::Reported) }
    }

    fn check_determinism<E: Engine>(mut self) -> Result {
        let sources = Sources::find(&self.path)?;
        self.options.scene = self.options.scene.map(|scene| sources.name_of(&scene));
        let (bundle, _) = compile(&self.path, manifest::of::<E>()?, self.opt.options())?;
        let terminal = Console::default();
        let verdict = determinism::check::<E>(&bundle, &self.options, self.every, &terminal)?;
        if self.verbose {
            let own = ["instances", "coroutines", "connections"].map(String::from);
            let covered = [&own[..], &verdict.covered].concat().join(", ");
            console::print(format_args!("covered: {covered}\n"))?;
        }
        if verdict.divergence.is_some() {
            console::complain(verdict);
            return Err(Error::Reported);
        }
        console::print(format_args!("{verdict}\n"))?;
        if terminal.faults() == 0 { Ok(()) } else { Err(Error::Reported) }
    }
}

fn since(start: Instant) -> String {
    format!("({:.3}s)", start.elapsed().as_secs_f64())
}

fn details(fault: &FaultReport) -> String {
    let place = fault.stack.first().map(|call| format!("{}:{}: ", call.file, call.line));
    let mut text = format!("\n    {}{} [{}]", place.unwrap_or_default(), fault.message, fault.code);
    for call in fault.stack.iter().skip(1) {
        _ = write!(text, "\n        {} {}:{}", call.function, call.file, call.line);
    }
    text
}
