//! The tail-call dispatcher: a function for each opcode, which ends by jumping to the next one's.
//!
//! Every handler has its own indirect jumps, which predicts better than a loop's shared one, and the
//! hot state stays in argument registers.

use super::cpu::{Cpu, Flow};
use super::decode::{Forward, run};
use crate::isa::{OPCODE_COUNT, Op, Step};
use crate::machine::{Machine, Regs};

/// Declares an item whose arguments all travel in registers, as a tail call needs. Windows' own
/// convention for x86-64 has only four.
macro_rules! in_registers {
    ($(#[$meta:meta])* $(type $alias:ident =)? unsafe fn $($rest:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $(#[$meta])* $(type $alias =)? unsafe extern "sysv64-unwind" fn $($rest)*
        #[cfg(not(target_arch = "x86_64"))]
        $(#[$meta])* $(type $alias =)? unsafe extern "C-unwind" fn $($rest)*
    };
}

in_registers! {
    /// The hot state. The unused third argument keeps x86's multiply and divide register free.
    type Handler = unsafe fn(*const u8, *mut u8, Unused, i64, *mut Machine, *mut u8);
}
type Unused = core::mem::MaybeUninit<usize>;

pub(super) fn run(machine: &mut Machine) {
    // SAFETY: the machine's own state is at an instruction of verified code, or at a return address.
    next(unsafe { Cpu::new(machine.regs, machine) });
}

/// # Safety
/// `handler` is right for the code at `pc`.
#[inline(always)]
unsafe fn hand_over(Cpu { pc, fp, this, budget, machine, .. }: Cpu, handler: Handler) {
    // SAFETY: the caller's promise.
    unsafe { handler(pc, fp, Unused::uninit(), budget, machine, this) }
}

#[inline(always)]
fn next(cpu: Cpu) {
    // SAFETY: the opcode is known (V1), and its handler runs that instruction or sequence (V10).
    unsafe {
        let handler = *HANDLERS.get_unchecked(cpu.opcode());
        hand_over(cpu, handler);
    }
}

in_registers! {
    #[cold]
    #[inline(never)]
    unsafe fn stop(
        pc: *const u8,
        fp: *mut u8,
        _: Unused,
        budget: i64,
        machine: *mut Machine,
        this: *mut u8,
    ) {
        // SAFETY: a handler passes on its own state.
        unsafe { Cpu::new(Regs { pc, fp, this, budget }, machine) }.save();
    }
}

macro_rules! handler {
    ($($op:ident $([$link:ident])?)+) => {{
        in_registers! { #[allow(unused_assignments)]
        unsafe fn handler(pc: *const u8, fp: *mut u8, _: Unused, budget: i64, machine: *mut Machine, this: *mut u8) {
            // SAFETY: `next` chose this handler for the code at `pc`.
            unsafe {
                let mut cpu = Cpu::new(Regs { pc, fp, this, budget }, machine);
                let mut operand = 0;
                $(
                    let position = const { Step::new(Op::$op, concat!($(stringify!($link))?)).link };
                    match run::$op(&mut cpu, Forward { position, operand }) {
                        (Flow::Next, first) => operand = first,
                        (Flow::Jumped, _) => return next(cpu),
                        (Flow::Trap, _) => return hand_over(cpu, stop),
                    }
                )+
                next(cpu)
            }
        }}
        handler
    }};
}

macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        const PLAIN: &[Handler] = &[$(handler!($name)),*];
    };
}
crate::instruction_set!(plain);

macro_rules! fused {
    ($($($op:ident $([$link:ident])?)+;)*) => {
        const FUSED: &[Handler] = &[$(handler!($($op $([$link])?)+)),*];
    };
}
crate::fused_sequences!(fused);

static HANDLERS: [Handler; OPCODE_COUNT] = {
    let mut handlers = [PLAIN[0]; OPCODE_COUNT];
    let (plain, fused) = handlers.split_at_mut(PLAIN.len());
    plain.copy_from_slice(PLAIN);
    fused.copy_from_slice(FUSED);
    handlers
};
