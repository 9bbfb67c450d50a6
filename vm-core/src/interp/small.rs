//! The loop, for firmware: it calls a small function for each instruction.
//!
//! In one function with every meaning, a processor with few registers spills the hot state. Apart,
//! each meaning gets the short encodings, and identical ones are merged.

use super::cpu::{Cpu, Flow};
use super::decode::{Forward, run};
use crate::machine::{Machine, Regs};

/// Takes `pc` and `fp`, and gives them back; `pc` is null after a trap. The rest of the hot state
/// stays in the machine, and the compiler drops its loads and stores where a meaning leaves it alone.
type Handler = unsafe fn(*const u8, *mut u8, &mut Machine) -> (*const u8, *mut u8);

#[inline(never)]
pub(super) fn run(machine: &mut Machine) {
    let Regs { mut pc, mut fp, .. } = machine.regs;
    loop {
        // SAFETY: the machine's own state is at an instruction of verified code, or at a return
        // address, and so is the state that a handler gives back. Its opcode is known (V1).
        (pc, fp) = unsafe {
            let opcode = Cpu::new(Regs { pc, fp, ..machine.regs }, machine).op() as usize;
            HANDLERS.get_unchecked(opcode)(pc, fp, machine)
        };
        if pc.is_null() {
            machine.regs.fp = fp;
            return;
        }
    }
}

macro_rules! handlers {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        const HANDLERS: &[Handler] = &[$({
            unsafe fn handler(pc: *const u8, fp: *mut u8, machine: &mut Machine) -> (*const u8, *mut u8) {
                // SAFETY: `run` chose this handler for the code at `pc`.
                let mut cpu = unsafe { Cpu::new(Regs { pc, fp, ..machine.regs }, machine) };
                let (flow, _) = unsafe { run::$name(&mut cpu, Forward::NOTHING) };
                (machine.regs.this, machine.regs.budget) = (cpu.this, cpu.budget);
                if let Flow::Trap = flow {
                    machine.regs.pc = core::mem::replace(&mut cpu.pc, core::ptr::null());
                }
                (cpu.pc, cpu.fp)
            }
            handler
        }),*];
    };
}
crate::instruction_set!(handlers);
