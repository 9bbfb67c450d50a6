//! Measures instructions and native stack on the emulated Cortex-M4F.

use aego_embedded::Console;
use aego_vm::num;
use aego_vm::world::Level;
use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;

const PAINT: u32 = 0xa5c3_5a3c;
const LONGEST_COUNT: u32 = 0xff_ffff;
/// With `-icount shift=0` an instruction takes 1 ns, and the board's clock runs at 25 MHz.
const INSTRUCTIONS_PER_TICK: u32 = 40;

// From cortex-m-rt.
unsafe extern "C" {
    static mut _stack_start: u32;
    static mut _stack_end: u32;
}

/// Starts the counter, and fills the unused stack with a pattern.
#[inline(never)]
pub fn start() {
    // SAFETY: the programs that are measured leave the timer alone.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(LONGEST_COUNT);
    timer.clear_current();
    timer.enable_counter();
    let mut word = &raw mut _stack_end;
    while word.addr() + 64 < cortex_m::register::msp::read() as usize {
        // SAFETY: nothing lives between the statics and the stack pointer, and no interrupt is on.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// Runs 120 frames. Then writes the instructions of the first, to within 40, and the stack's peak.
#[inline(always)]
pub fn measure_frames(frame: &mut dyn FnMut()) {
    let (before, mut after) = (SYST::get_current(), None);
    for _ in 0..120 {
        frame();
        after.get_or_insert(SYST::get_current());
    }
    let ticks = before.wrapping_sub(after.unwrap_or(before)) & LONGEST_COUNT;
    for figure in [ticks * INSTRUCTIONS_PER_TICK, stack_peak()] {
        crate::Terminal.line(Level::Warn, &[&num::int_text(figure.into())]);
    }
}

/// The most bytes of stack in use since `start`, counted from the reset vector's.
fn stack_peak() -> u32 {
    let mut word = &raw const _stack_end;
    // SAFETY: it stops at the latest at the frames in use.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    ((&raw const _stack_start).addr() - word.addr()) as u32
}
