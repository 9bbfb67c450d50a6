//! Where a device's log and faults go. Nothing here uses `core::fmt`, which is dear in flash.

use aego_vm::world::Level;
use aego_vm::{Code, Fail, Fault, num};

/// How many calls of a fault's stack are shown.
const CALLS_SHOWN: usize = 10;

/// Takes lines of text: a UART, semihosting, RTT or [`Defmt`].
pub trait Console {
    /// One line, in parts and without its ending.
    fn line(&mut self, level: Level, parts: &[&str]);

    /// Reports why something could not be done, as `AES6009 message`.
    fn fail(&mut self, fail: &Fail) {
        coded(self, fail.code(), fail.message());
    }

    /// Reports a fault, with the innermost calls of its stack.
    fn fault(&mut self, fault: &Fault<'_>) {
        coded(self, fault.code(), fault.message());
        for call in fault.stack().take(CALLS_SHOWN) {
            let (dot, line) = (if call.script.is_empty() { "" } else { "." }, call.line.into());
            let (name, line) = (call.function, &num::int_text(line));
            self.line(
                Level::Error,
                &["  at ", call.script, dot, name, " (", call.file, ":", line, ")"],
            );
        }
    }
}

fn coded(console: &mut (impl Console + ?Sized), code: Code, message: &str) {
    console.line(Level::Error, &["AES", &num::int_text(code as i64), " ", message]);
}

/// Sends each line through defmt, at its level.
#[cfg(feature = "defmt")]
pub struct Defmt;

#[cfg(feature = "defmt")]
impl Console for Defmt {
    fn line(&mut self, level: Level, parts: &[&str]) {
        struct Line<'a>(&'a [&'a str]);

        impl defmt::Format for Line<'_> {
            fn format(&self, out: defmt::Formatter<'_>) {
                self.0.iter().for_each(|part| defmt::write!(out, "{=str}", part));
            }
        }

        match level {
            Level::Debug => defmt::debug!("{}", Line(parts)),
            Level::Info => defmt::info!("{}", Line(parts)),
            Level::Warn => defmt::warn!("{}", Line(parts)),
            Level::Error => defmt::error!("{}", Line(parts)),
        }
    }
}
