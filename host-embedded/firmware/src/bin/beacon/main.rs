//! A script blinks the LEDs and awaits a timer's interrupt. SysTick paces the frames, the processor
//! sleeps between them, and the log goes through defmt.
#![no_std]
#![no_main]

mod board;

use core::cell::RefCell;

use aego_embedded::{Defmt, Device, FrameClock, Memory, Ticks, attach_every_script};
use aego_firmware::platform;
use aego_vm::completions::{Completer, Completions};
use aego_vm::{Capacities, Fail};
use board::{Alarm, Board};
use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::syst::SystClkSource;
use defmt_semihosting as _;

aego_firmware::explain_panics!();

const TICKS_PER_SECOND: u32 = 1000;
const TIMER0_INTERRUPT: u32 = 8;

static TICKS: Ticks = Ticks::new();
static ALARMS: Mutex<RefCell<Option<Alarms>>> = Mutex::new(RefCell::new(None));

/// The interrupt's end of the queue, and how many alarms have rung.
type Alarms = (Completer<'static, Alarm, ()>, u64);

#[cortex_m_rt::exception]
fn SysTick() {
    TICKS.tick();
}

#[unsafe(no_mangle)]
extern "C" fn TIMER0() {
    Board::silence_alarm();
    interrupt::free(|section| {
        if let Some((completer, rung)) = &mut *ALARMS.borrow(section).borrow_mut() {
            *rung += 1;
            // One alarm runs at a time, so the queue has room.
            _ = completer.complete(Alarm(*rung), ());
        }
    });
}

fn start_interrupts() {
    let cortex_m::Peripherals { SYST: mut timer, NVIC: interrupts, .. } =
        cortex_m::Peripherals::take().expect("taken once");
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(board::CLOCK_HZ / TICKS_PER_SECOND - 1);
    timer.enable_interrupt();
    timer.enable_counter();
    // SAFETY: no critical section relies on this interrupt being masked.
    unsafe { interrupts.iser[0].write(1 << TIMER0_INTERRUPT) };
}

type Host = Device<Defmt, Board>;

#[platform::entry]
fn main() -> ! {
    static mut MEMORY: Memory<Host, 3072> = Memory::new();
    static mut QUEUE: Completions<Alarm, (), 2> = Completions::new();
    aego_firmware::finish(run(MEMORY, QUEUE))
}

fn run(
    memory: &mut Memory<Host, 3072>,
    queue: &'static mut Completions<Alarm, (), 2>,
) -> Result<u32, Fail> {
    let (completer, mut inbox) = queue.split();
    interrupt::free(|section| ALARMS.borrow(section).replace(Some((completer, 0))));
    start_interrupts();

    let vm = memory.load(platform::image(), &Capacities::TINY, &board::bind)?;
    attach_every_script(vm)?;
    let mut device = Device::new(Defmt, Board::default());
    let mut clock = FrameClock::new(&TICKS, TICKS_PER_SECOND, 10);
    // A product would never leave this loop.
    for _ in 0..100 {
        let seconds = clock.wait(cortex_m::asm::wfi);
        inbox.deliver(vm, |_, alarm, ()| device.state.rung = alarm.0);
        vm.step(&mut device, seconds);
    }
    Ok(device.faults)
}
