//! Reads operands from the code, and joins each opcode to its meaning.

use super::cpu::{Ahead, Back, Cost, Cpu, Flow, Offset, Place, Reg, View};
use super::meaning;
use crate::isa::Op;

/// The operand that the instruction before wrote, and what to decode it as. See `isa::Fused`.
#[derive(Clone, Copy)]
pub(super) struct Forward {
    pub position: Option<u8>,
    pub operand: usize,
}

impl Forward {
    pub const NOTHING: Self = Self { position: None, operand: 0 };
}

struct Decoder {
    next: *const u8,
    position: u8,
    forward: Forward,
    first: usize,
}

macro_rules! readers {
    ($($($kind:ident)+ = |$decoder:ident| -> $operand:ty $read:block)*) => {$($(
        #[inline(always)]
        fn $kind(&mut self) -> $operand {
            let $decoder = self;
            $read
        }
    )+)*};
}

#[allow(non_snake_case, reason = "named after the operand kinds, for the instruction list to call")]
impl Decoder {
    #[inline(always)]
    fn skip(&mut self, bytes: usize) -> *const u8 {
        self.position += 1;
        // SAFETY: the instruction is whole (V1).
        let next = unsafe { self.next.add(bytes) };
        core::mem::replace(&mut self.next, next)
    }

    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        // SAFETY: the instruction is whole (V1).
        unsafe { *self.skip(N).cast() }
    }

    #[inline(always)]
    fn half(&mut self) -> usize {
        let position = self.position;
        let read = u16::from_le_bytes(self.bytes()).into();
        // The same number (V10), but one that the optimiser knows to be the same.
        let operand =
            if self.forward.position == Some(position) { self.forward.operand } else { read };
        if position == 0 {
            self.first = operand;
        }
        operand
    }

    readers! {
        In4 Out4 = |d| -> Reg<1> { Reg(d.half()) }
        In8 Out8 = |d| -> Reg<2> { Reg(d.half()) }
        In16 Out16 = |d| -> Reg<4> { Reg(d.half()) }
        InN OutN Window Result HostArgs HostResult = |d| -> Reg<0> { Reg(d.half()) }
        Offset4 = |d| -> Offset<1> { Offset(d.half()) }
        Offset8 = |d| -> Offset<2> { Offset(d.half()) }
        Offset16 = |d| -> Offset<4> { Offset(d.half()) }
        OffsetN = |d| -> Offset<0> { Offset(d.half()) }
        ViewIn ViewOut = |d| -> View { View(d.half()) }
        PlaceIn PlaceOut = |d| -> Place { Place(d.half()) }
        Bytes Stride Saved Cases Small Type Import Signal Script = |d| -> u32 { d.half() as u32 }
        Ahead = |d| -> Ahead { Ahead(d.skip(4)) }
        Back = |d| -> Back { Back(d.skip(4)) }
        Cost = |d| -> Cost { Cost(d.skip(2)) }
        Callee = |d| -> isize { i32::from_le_bytes(d.bytes()) as isize }
        Int = |d| -> i64 { i32::from_le_bytes(d.bytes()).into() }
        Word = |d| -> u32 { u32::from_le_bytes(d.bytes()) }
        Float = |d| -> f32 { f32::from_le_bytes(d.bytes()) }
        Long = |d| -> i64 { i64::from_le_bytes(d.bytes()) }
    }
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        /// One function for each instruction. It runs the one at `pc`, which must be of its kind, and
        /// gives its first operand too.
        #[allow(non_snake_case, unused_mut)]
        pub(super) mod run {
            use super::*;
            $(
                #[cfg_attr(not(debug_assertions), inline(always))]
                pub unsafe fn $name(cpu: &mut Cpu, forward: Forward) -> (Flow, usize) {
                    let mut decoder = Decoder { next: cpu.pc.wrapping_add(2), position: 0, forward, first: 0 };
                    $(let $operand = decoder.$kind();)*
                    cpu.pc = decoder.next;
                    (meaning::$run $(::<$with>)? (cpu, $($operand),*), decoder.first)
                }
            )*
        }

        impl Cpu {
            /// Runs one plain instruction, also where the opcode is fused.
            #[inline(always)]
            pub(super) fn step(&mut self) -> Flow {
                // SAFETY: `pc` is at an instruction, whose opcode is known (V1, V5).
                unsafe {
                    match self.op() {
                        $(Op::$name => run::$name(self, Forward::NOTHING).0,)*
                    }
                }
            }
        }
    };
}
crate::instruction_set!(declare);

impl Cpu {
    #[inline(always)]
    pub(super) fn op(&self) -> Op {
        // SAFETY: between instructions, `pc` is at one, which is known (V1, V5).
        unsafe { *self.pc.cast() }
    }
}
