//! The interpreter: each instruction's meaning, written once, and the dispatchers that run it.
//!
//! Its rules:
//! - Only the decoder makes operands, and only from verified code. That is why using one is safe.
//! - A meaning that can be hot makes no call on its fast path. It names a fault with [`Cpu::trap`], and
//!   does rare or long work in [`Cpu::outside`].
//! - No local's address leaves a meaning, or the tail call after it would be lost.
#![allow(unsafe_code)]

#[cfg(feature = "native")]
pub(crate) mod compiled;
mod cpu;
mod decode;
mod meaning;
#[cfg(target_os = "none")]
mod small;
#[cfg(tail_calls)]
mod tail;

pub(crate) use cpu::Banks;
use cpu::{Cpu, Flow};

use crate::machine::Machine;

/// Runs from `machine.regs` until a trap.
#[inline]
pub(crate) fn dispatch(machine: &mut Machine) {
    match machine.settings.dispatcher {
        #[cfg(tail_calls)]
        crate::Dispatcher::Fastest => tail::run(machine),
        #[cfg(feature = "observe")]
        crate::Dispatcher::Observed(observe) => run_loop(machine, |cpu| {
            _ = cpu.outside(|machine| {
                crate::Observed::of(machine).inspect(observe);
                Ok(())
            })
        }),
        #[cfg(target_os = "none")]
        _ => small::run(machine),
        #[cfg(not(target_os = "none"))]
        _ => run_loop(machine, |_| {}),
    }
}

/// Goes to the function at `code`, whose frame and call record are in place. False after a trap.
#[inline]
pub(crate) fn enter(machine: &mut Machine, code: u32) -> bool {
    let (code, room) = (machine.address_of(code), machine.calls.current().room.get());
    // SAFETY: only `enter` is run, on a function that the verifier saw.
    let mut cpu = unsafe { Cpu::new(machine.regs, machine) };
    let flow = cpu.enter(code, room);
    cpu.save();
    !matches!(flow, Flow::Trap)
}

#[cfg_attr(target_os = "none", allow(dead_code))]
#[inline(never)]
fn run_loop(machine: &mut Machine, mut before_each: impl FnMut(&mut Cpu)) {
    // SAFETY: the machine's own state is at an instruction of verified code, or at a return address.
    let mut cpu = unsafe { Cpu::new(machine.regs, machine) };
    loop {
        before_each(&mut cpu);
        if let Flow::Trap = cpu.step() {
            return cpu.save();
        }
    }
}
