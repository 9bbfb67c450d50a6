//! The LEDs and the first timer of an Arm MPS2 board, as the script module `device/board`.
//!
//! The desktop compiles this file too, to learn the bindings. It never calls them.

use aego_embedded::{Console, Device};
use aego_vm::{Fail, Registry, handle, world};

const LEDS: *mut u32 = 0x4002_8000 as _;
/// Its registers are control, value, reload and interrupt clear.
const TIMER: *mut u32 = 0x4000_0000 as _;
pub const CLOCK_HZ: u32 = 25_000_000;

handle!(pub Alarm = "device/board.Alarm");

/// Alarms are numbered from 1, and one runs at a time.
#[derive(Default)]
pub struct Board {
    pub started: u64,
    pub rung: u64,
}

impl Board {
    fn leds(&self) -> u32 {
        // SAFETY: a register of this board.
        unsafe { LEDS.read_volatile() }
    }

    fn light(&mut self, led: i64, on: bool) -> Result<(), Fail> {
        if !(0..2).contains(&led) {
            return Err(Fail::new("the board has no LED ").int(led));
        }
        // SAFETY: a register of this board.
        unsafe { LEDS.write_volatile(self.leds() & !(1 << led) | u32::from(on) << led) };
        Ok(())
    }

    fn start_alarm(&mut self, milliseconds: i64) -> Result<Alarm, Fail> {
        if self.rung != self.started || !(1..=60_000).contains(&milliseconds) {
            return Err(Fail::new("one alarm runs at a time, for 1 to 60000 ms"));
        }
        // SAFETY: registers of this board. 0b1001 starts the timer, with its interrupt.
        unsafe {
            TIMER.add(2).write_volatile(milliseconds as u32 * (CLOCK_HZ / 1000));
            TIMER.write_volatile(0b1001);
        }
        self.started += 1;
        Ok(Alarm(self.started))
    }

    /// For the timer's interrupt.
    pub fn silence_alarm() {
        // SAFETY: registers of this board.
        unsafe {
            TIMER.write_volatile(0);
            TIMER.add(3).write_volatile(1);
        }
    }
}

pub fn bind<C: Console>(registry: &mut Registry<'_, Device<C, Board>>) {
    type It<C> = Device<C, Board>;
    world::log::bind(registry);
    registry
        .module("device/board")
        .func("Light", |it: &mut It<C>, led: i64, on: bool| it.state.light(led, on))
        .params(&["led", "on"])
        .func("Leds", |it: &mut It<C>| it.state.leds())
        .doc("A bit for each LED that is on.")
        .func("Start", |it: &mut It<C>, milliseconds: i64| it.state.start_alarm(milliseconds))
        .params(&["milliseconds"]);
    registry.handle::<Alarm>().awaitable(|it, alarm: Alarm| alarm.0 <= it.state.rung);
}
