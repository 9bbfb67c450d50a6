//! Flash, memory and speed on the Cortex-M4F, against their limits.

use std::path::{Path, PathBuf};
use std::process::Command;

use aego::{Error, Result};
use aego_vm::Capacities;
use aego_vm::bundle::Bundle;

use crate::target::M4F;
use crate::{build, script};

/// What one run of a measured program said.
struct Run {
    stdout: String,
    first_frame: u64,
    stack: u64,
}

/// `faults` are the codes that it must report.
fn run(program: &str, script: &Path, faults: &[&str]) -> Result<Run> {
    let ended = M4F.run_counted(program, &build(script)?)?;
    let mut figures = ended.stderr.lines().rev().map_while(|line| line.parse().ok());
    let reported =
        ended.stderr.lines().filter_map(|line| line.get(..7).filter(|it| it.starts_with("AES")));
    match (figures.next(), figures.next()) {
        (Some(stack), Some(first_frame)) if reported.eq(faults.iter().copied()) => {
            Ok(Run { stdout: String::from_utf8_lossy(&ended.stdout).into(), first_frame, stack })
        }
        _ => Err(Error::at(
            script,
            format!("{program} ended with {:?}\n{}", ended.code, ended.stderr),
        )),
    }
}

/// Bytes of a program's flash, and of its static RAM.
fn sizes(program: &str) -> Result<(u64, u64)> {
    let output = Command::new("size").arg(M4F.program(program)).output().map_err(Error::failed)?;
    let table = String::from_utf8_lossy(&output.stdout);
    match Vec::<u64>::from_iter(table.split_whitespace().filter_map(|word| word.parse().ok()))[..] {
        [text, data, bss, ..] => Ok((text + data, data + bss)),
        _ => Err(Error::Failed(format!("`size` cannot read {program}"))),
    }
}

/// `extra` scripts must also run in the minimal firmware's block, without a fault.
pub fn measure(extra: &[String]) -> Result {
    let fib = run("minimal", &script("fib.aes"), &[])?;
    if fib.stdout != "6765\n" {
        return Err(Error::Failed(format!("fib(20) gave {}", fib.stdout)));
    }
    let stack_of = |program| {
        let mut peak = run(program, &script("deep.aes"), &["AES6003", "AES6011", "AES6005"])?.stack;
        let own = ["fib.aes", "coroutines.aes", "signals.aes"].map(script);
        for path in own.into_iter().chain(extra.iter().map(PathBuf::from)) {
            peak = peak.max(run(program, &path, &[])?.stack);
        }
        Ok::<_, Error>(peak)
    };
    let tour = run("library", &script("tour"), &["AES6010", "AES6010"])?;
    if tour.stdout != "-0.79116344 Part\npart 1\n" {
        return Err(Error::Failed(format!("the tour printed {}", tour.stdout)));
    }
    let library_stack = stack_of("library")?.max(stack_of("unsaved")?).max(tour.stack);
    let bundle = build(&script("fib.aes"))?;
    let capacities = Capacities { depth: 21, stack: 512, ..Capacities::TINY };
    let ((minimal, ram), (library, _)) = (sizes("minimal")?, sizes("library")?);
    // Where the aim is missed, the limit is a little above the present figure.
    let rows = [
        ("flash, minimal firmware", minimal, 45 << 10, None),
        ("flash, with the library but for saves", sizes("unsaved")?.0, 101 << 10, Some(96 << 10)),
        ("flash, with saves too", library, 118 << 10, Some(96 << 10)),
        ("memory block", capacities.block_size(&Bundle::parse(&bundle)?), 3 << 10, None),
        ("static RAM, with a block of 3 KiB", ram, 4608, None),
        ("native stack, minimal firmware", stack_of("minimal")?, 2 << 10, None),
        ("native stack, with the library", library_stack, 2 << 10, None),
        ("instructions for fib(20)", fib.first_frame, 2_000_000, None),
    ];
    println!("{:<40}{:>10}{:>10}", M4F.triple, "measured", "limit");
    for (name, measured, limit, aim) in rows {
        let over = if measured > limit { "  OVER" } else { "" };
        let missed = aim.map(|aim| format!("  (misses the aim of {aim})")).unwrap_or_default();
        println!("{name:<40}{measured:>10}{limit:>10}{over}{missed}");
    }
    println!("{:<40}{:>10}", "flash for fib(20)'s bundle", bundle.len());
    let within = rows.iter().all(|(_, measured, limit, _)| measured <= limit);
    within.then_some(()).ok_or_else(|| Error::failed("a figure is over its limit"))
}
