//! What the programs in `bin` share: the targets, a console, and gauges.
#![no_std]

#[cfg(target_arch = "arm")]
pub mod gauges;
pub mod job;
pub mod platform;
pub mod recording;
#[cfg(target_arch = "arm")]
pub mod scene;

use aego_embedded::Console;
use aego_vm::Fail;
use aego_vm::world::Level;
use platform::Stream;

/// As `aego run`: `log.Info` on stdout, and all else on stderr.
pub struct Terminal;

impl Console for Terminal {
    fn line(&mut self, level: Level, parts: &[&str]) {
        let stream = if level == Level::Info { Stream::Out } else { Stream::Error };
        for part in parts {
            platform::write(stream, part);
        }
        platform::write(stream, "\n");
    }
}

/// Ends a program that counted these faults, or could not run, as `aego run` would.
#[inline(always)]
pub fn finish(outcome: Result<u32, Fail>) -> ! {
    if let Err(fail) = &outcome {
        Terminal.fail(fail);
    }
    platform::exit(u8::from(!matches!(outcome, Ok(0))))
}

/// Defines a panic handler that says what happened, which brings in `core::fmt`.
#[macro_export]
macro_rules! explain_panics {
    () => {
        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
            _ = core::fmt::Write::write_fmt(&mut $crate::Stderr, format_args!("{info}\n"));
            $crate::platform::exit(101)
        }
    };
}

/// Defines the least panic handler.
#[macro_export]
macro_rules! exit_on_panic {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            $crate::platform::exit(101)
        }
    };
}

pub struct Stderr;

impl core::fmt::Write for Stderr {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        platform::write(Stream::Error, text);
        Ok(())
    }
}
