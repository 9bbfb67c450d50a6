//! Runs the example firmware on the Cortex-M4F board, and checks what it says.

#[allow(unsafe_code, dead_code, reason = "only its declarations are used here")]
#[path = "../../../host-embedded/firmware/src/bin/beacon/board.rs"]
mod board;

use std::io::{Seek, Write};
use std::process::Command;

use aego::compiler::{BuildOptions, Manifest};
use aego::{Compiler, Error, Result};
use aego_vm::world::Level;

use crate::target::{M4F, items};
use crate::{build, script};

/// Bindings are declared for some console, which describing them never uses.
struct Nowhere;

impl aego_embedded::Console for Nowhere {
    fn line(&mut self, _: Level, _: &[&str]) {}
}

fn expect(program: &str, said: &str, wanted: &str) -> Result {
    print!("{program}:\n{said}");
    (said == wanted)
        .then_some(())
        .ok_or_else(|| Error::Failed(format!("{program} should say:\n{wanted}")))
}

fn beacon() -> Result {
    let mut compiler =
        Compiler::open(script("beacon.aes"), Manifest::of(&board::bind::<Nowhere>)?)?;
    let ended =
        M4F.run_counted("beacon", &compiler.build(BuildOptions::default())?.into_bundle()?)?;
    let decoded = tempfile::tempfile().and_then(|mut frames| {
        frames.write_all(&ended.stdout)?;
        frames.rewind()?;
        let mut decoder = Command::new("defmt-print");
        decoder
            .args(["--log-format", "{L} {s}", "-e"])
            .arg(M4F.program("beacon"))
            .stdin(frames)
            .output()
    });
    let decoded = decoded.map_err(|cause| Error::Failed(format!("defmt-print: {cause}")))?;
    let said = String::from_utf8_lossy(&decoded.stdout) + &*ended.stderr;
    let beats = [1, 3, 2].map(|leds| format!("INFO  LEDs {leds}; frames went on: true\n"));
    let wanted = &(beats.concat() + "WARN  battery low\n");
    expect("beacon", &said, wanted)
}

fn updater() -> Result {
    let (first, update) = (build(&script("meter.aes"))?, build(&script("meter_update.aes"))?);
    let cut_short = &update[..update.len() - 1];
    let ended =
        M4F.run_counted("updater", &items(&[&first, cut_short, &update, &first, &update]))?;
    let wanted = "60 litres\n120 litres\nupdated at 120\ngeneration 2\ntotal 180 L\ngeneration 3\n\
                  60 litres\nupdated at 60\ngeneration 4\ntotal 120 L\n\
                  AES6100 the bundle is damaged or cut short: its checksum differs\n";
    expect("updater", &(String::from_utf8_lossy(&ended.stdout) + &*ended.stderr), wanted)
}

pub fn check() -> Result {
    beacon().and(updater())
}
