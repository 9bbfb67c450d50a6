//! The tail-call dispatcher: a function for each opcode, which ends by jumping to the next one's.
//!
//! Every handler has its own indirect jumps, which predicts better than a loop's shared one, and the
//! hot state stays in argument registers.
#![allow(improper_ctypes_definitions, reason = "only Rust calls the handlers")]

use core::mem::MaybeUninit;

use super::cpu::{CARRIED, Cpu, Flow};
use super::decode::{Forward, run};
use crate::isa::{Carrier, FUSED, Kind, MAX_VARIANTS, Op, Step};
use crate::machine::{Machine, Regs};

/// Declares an item whose arguments all travel in registers, as a tail call needs. Windows' own
/// convention for x86-64 has only four.
///
/// Where panics abort, a call that may unwind gets a landing pad, and so is no tail call. Where they
/// unwind, so does every call in a function that may not.
macro_rules! in_registers {
    ($(#[$meta:meta])* $(type $alias:ident =)? unsafe fn $($rest:tt)*) => {
        #[cfg(all(target_arch = "x86_64", panic = "unwind"))]
        $(#[$meta])* $(type $alias =)? unsafe extern "sysv64-unwind" fn $($rest)*
        #[cfg(all(target_arch = "x86_64", not(panic = "unwind")))]
        $(#[$meta])* $(type $alias =)? unsafe extern "sysv64" fn $($rest)*
        #[cfg(all(not(target_arch = "x86_64"), panic = "unwind"))]
        $(#[$meta])* $(type $alias =)? unsafe extern "C-unwind" fn $($rest)*
        #[cfg(all(not(target_arch = "x86_64"), not(panic = "unwind")))]
        $(#[$meta])* $(type $alias =)? unsafe extern "C" fn $($rest)*
    };
}

in_registers! {
    /// The hot state and the carriers. The third argument is x86's multiply and divide register, which
    /// is thereby free in a handler that takes nothing from it.
    type Handler = unsafe fn(*const u8, *mut u8, Integer, i64, *mut Machine, *mut u8, Vector);
}

type Integer = MaybeUninit<u64>;
#[cfg(target_arch = "x86_64")]
type Vector = MaybeUninit<core::arch::x86_64::__m128>;
#[cfg(target_arch = "aarch64")]
type Vector = MaybeUninit<core::arch::aarch64::float32x4_t>;

/// The bytes of the result of the instruction that has just run, where `Op::fills` says.
struct Carriers(Integer, Vector);

impl Carriers {
    const EMPTY: Self = Self(Integer::uninit(), Vector::uninit());

    #[inline(always)]
    fn address(&mut self, carrier: Carrier) -> *mut u8 {
        match carrier {
            Carrier::Integer => self.0.as_mut_ptr().cast(),
            Carrier::Vector => self.1.as_mut_ptr().cast(),
        }
    }

    /// Reads the result back, which costs nothing: LLVM sees the store that it came from.
    ///
    /// # Safety
    /// `OP` has just written the register `dst`.
    #[inline(always)]
    unsafe fn after<const OP: usize>(cpu: &Cpu, dst: usize) -> Self {
        let (mut carriers, result) = (Self::EMPTY, cpu.fp.wrapping_add(dst));
        let words = const {
            match Op::ALL[OP].operands().first() {
                Some(Kind::Out4) => 1,
                Some(Kind::Out8) => 2,
                _ => 4,
            }
        };
        // SAFETY: a carrier is filled only with a result that fits it.
        unsafe {
            if const { Op::ALL[OP].fills(Carrier::Integer) } {
                result.copy_to_nonoverlapping(carriers.address(Carrier::Integer), 4 * words);
            }
            if const { Op::ALL[OP].fills(Carrier::Vector) } {
                for lane in 0..words {
                    carriers
                        .address(Carrier::Vector)
                        .cast::<f32>()
                        .add(lane)
                        .write(result.cast::<f32>().add(lane).read());
                }
            }
        }
        carriers
    }
}

#[inline]
pub(super) fn run(machine: &mut Machine) {
    // SAFETY: the machine's own state is at an instruction of verified code, or at a return address.
    // It takes no carrier, as it begins a function or follows a call or a yield.
    next(unsafe { Cpu::new(machine.regs, machine) }, Carriers::EMPTY);
}

/// # Safety
/// `handler` is right for the code at `pc`.
#[inline(always)]
unsafe fn hand_over(
    Cpu { pc, fp, this, budget, machine, .. }: Cpu,
    carriers: Carriers,
    handler: Handler,
) {
    // SAFETY: the caller's promise.
    unsafe { handler(pc, fp, carriers.0, budget, machine, this, carriers.1) }
}

#[inline(always)]
fn next(cpu: Cpu, carriers: Carriers) {
    // SAFETY: the opcode is known (V1), and its handler runs that instruction or sequence (V10).
    unsafe {
        let opcode = u16::from_le_bytes(*cpu.pc.cast());
        hand_over(cpu, carriers, HANDLERS.get_unchecked(usize::from(opcode)).unwrap_unchecked());
    }
}

in_registers! {
    #[cold]
    #[inline(never)]
    unsafe fn stop(pc: *const u8, fp: *mut u8, _: Integer, budget: i64, machine: *mut Machine, this: *mut u8, _: Vector) {
        // SAFETY: a handler passes on its own state.
        unsafe { Cpu::new(Regs { pc, fp, this, budget }, machine) }.save();
    }
}

/// The operand that a step's name in brackets stands for.
macro_rules! link {
    ($op:ident) => {
        None
    };
    ($op:ident $link:ident) => {
        const { Step::new(Op::$op, stringify!($link)).link }
    };
}

macro_rules! handler {
    ($first:ident $([$carried:ident])? $($op:ident $([$link:ident])?)*) => {{
        in_registers! {
            #[allow(unused_mut, unused_variables)]
            unsafe fn handler(
                pc: *const u8, fp: *mut u8, integer: Integer, budget: i64, machine: *mut Machine, this: *mut u8, vector: Vector,
            ) {
                // SAFETY: `next` chose this handler for the code at `pc`.
                unsafe {
                    let mut cpu = Cpu::new(Regs { pc, fp, this, budget }, machine);
                    $(
                        let mut given = Carriers(integer, vector);
                        cpu.carried = given.address(const { Op::$first.carrier(link!($first $carried).unwrap() as usize).unwrap() });
                    )?
                    let mut operand = CARRIED;
                    handler!(@steps cpu, operand, $first $([$carried])? $($op $([$link])?)*)
                }
            }
        }
        handler
    }};
    (@steps $cpu:ident, $operand:ident, $op:ident $([$link:ident])? $($next:ident $([$next_link:ident])?)*) => {{
        match run::$op(&mut $cpu, Forward { position: link!($op $($link)?), operand: $operand }) {
            (Flow::Next, first) => $operand = first,
            (Flow::Jumped, _) => return next($cpu, Carriers::EMPTY),
            (Flow::Trap, _) => return hand_over($cpu, Carriers::EMPTY, stop),
        }
        handler!(@then $cpu, $operand, $op $($next $([$next_link])?)*)
    }};
    (@then $cpu:ident, $operand:ident, $last:ident) => {{
        let carriers = Carriers::after::<{ Op::$last as usize }>(&$cpu, $operand);
        next($cpu, carriers)
    }};
    (@then $cpu:ident, $operand:ident, $done:ident $($rest:tt)+) => {
        handler!(@steps $cpu, $operand, $($rest)+)
    };
}

macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        const PLAIN: &[Handler] = &[$(handler!($name)),*];
    };
}
crate::instruction_set!(plain);

macro_rules! fused {
    ($($($op:ident $([$link:ident])?)+;)*) => {
        const SEQUENCES: &[Handler] = &[$(handler!($($op $([$link])?)+)),*];
    };
}
crate::fused_sequences!(fused);

/// By opcode.
static HANDLERS: [Option<Handler>; (MAX_VARIANTS + 1) << 8] = {
    let (mut handlers, mut op, mut index) = ([None; _], 0, 0);
    while op < PLAIN.len() {
        let mut opcode = op;
        handlers[opcode] = Some(PLAIN[op]);
        while index < FUSED.len() && FUSED[index].steps[0].op as usize == op {
            opcode += 1 << 8;
            handlers[opcode] = Some(SEQUENCES[index]);
            index += 1;
        }
        op += 1;
    }
    handlers
};
