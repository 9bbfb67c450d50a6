//! A board under a debugger or an emulator, which gives it a console by semihosting.

use semihosting::io::{self, Write};

use super::Stream;

#[cfg(target_arch = "arm")]
use cortex_m as _;
#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv as _;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;

// From the board's memory map.
unsafe extern "C" {
    static _partition_start: u8;
    static _partition_end: u8;
    static mut _spare_start: u8;
    static mut _spare_end: u8;
}

#[macro_export]
macro_rules! main {
    ($run:path) => {
        #[$crate::platform::entry]
        fn main() -> ! {
            $crate::finish($run())
        }
    };
}

/// What the flash partition holds: its first item.
pub fn image() -> &'static [u8] {
    let (start, end) = (&raw const _partition_start, &raw const _partition_end);
    // SAFETY: the memory map sets this flash apart, and nothing writes to it.
    super::content(unsafe { core::slice::from_raw_parts(start, end.addr() - start.addr()) })
}

/// # Safety
/// Call it once.
pub unsafe fn spare() -> &'static mut [u8] {
    let (start, end) = (&raw mut _spare_start, &raw mut _spare_end);
    // SAFETY: the memory map sets this RAM apart.
    unsafe { core::slice::from_raw_parts_mut(start, end.addr() - start.addr()) }
}

#[inline(never)]
pub fn write(stream: Stream, text: &str) {
    _ = match stream {
        Stream::Out => io::stdout().and_then(|mut out| out.write_all(text.as_bytes())),
        Stream::Error => io::stderr().and_then(|mut out| out.write_all(text.as_bytes())),
    };
}

pub fn exit(code: u8) -> ! {
    semihosting::process::exit(code.into())
}

/// The board's interrupt vectors, as far as the last one that any program here enables.
#[cfg(target_arch = "arm")]
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [unsafe extern "C" fn(); 9] = {
    unsafe extern "C" {
        fn DefaultHandler();
        fn TIMER0();
    }
    let mut vectors = [DefaultHandler as _; 9];
    vectors[8] = TIMER0 as _;
    vectors
};

/// The default handler would spin, and so look like a slow script.
#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    write(Stream::Error, "hard fault\n");
    exit(102)
}
