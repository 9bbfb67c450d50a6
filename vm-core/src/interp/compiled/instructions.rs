//! Each instruction as a Rust function, which hands its operands to the interpreter's meaning.
//!
//! In [`local`], registers, views and places are values. They lie in a scratch frame for the length of
//! the meaning, which LLVM then does away with. In [`framed`], registers are offsets in the real frame,
//! for the instructions that the rest of the VM takes part in; [`inlined`] is the same, for those whose
//! fast path is short and whose whole is too long for LLVM to inline unasked.
//!
//! They are unsafe to call except with the operands of a verified instruction, from the machine that
//! runs it.

use core::mem::MaybeUninit;

use crate::interp::cpu::{self, Ahead, Back, Banks, Cost, Cpu, Flow, Offset, Reg, ViewSlot};
use crate::interp::meaning;
use crate::isa::{MAX_OPERANDS, Op};
use crate::machine::{Machine, Regs, Wide};
use crate::native::generated::{Pair, Place, Quad, View, Word, load, store};

/// What an instruction leaves.
pub struct Done<T> {
    pub trapped: bool,
    pub jumped: bool,
    pub budget: i64,
    pub this: *mut u8,
    /// The first operand, which is the one that an instruction can write.
    pub out: T,
}

/// Turns what generated code passes into what a meaning takes. Each operand has a slot of its own in
/// the scratch frame and the banks.
trait Give<T> {
    fn give(self, cpu: &mut Cpu, slot: Slot) -> T;
}

#[derive(Clone, Copy)]
struct Slot {
    scratch: *mut u8,
    index: usize,
}

impl Slot {
    #[inline(always)]
    fn put<T: bytemuck::Pod>(self, value: T) -> usize {
        // SAFETY: the scratch frame has a `Quad` for each operand.
        unsafe { store(self.scratch, self.index * size_of::<Quad>(), value) };
        self.index * size_of::<Quad>()
    }
}

macro_rules! give {
    ($($from:ty => $to:ty $(where $words:ident)? = |$value:pat_param, $cpu:pat_param, $slot:pat_param| $give:expr;)*) => {$(
        impl$(<const $words: usize>)? Give<$to> for $from {
            #[inline(always)]
            fn give(self, $cpu: &mut Cpu, $slot: Slot) -> $to {
                let $value = self;
                $give
            }
        }
    )*};
}

/// Generated code does the jumping itself.
const NO_DISTANCE: *const u8 = [0; 4].as_ptr();

give! {
    Word => Reg<1> = |value, _, slot| Reg(slot.put(value));
    Pair => Reg<2> = |value, _, slot| Reg(slot.put(value));
    Quad => Reg<4> = |value, _, slot| Reg(slot.put(value));
    u32 => Reg<N> where N = |offset, _, _| Reg(offset as usize);
    u32 => Offset<N> where N = |offset, _, _| Offset(offset as usize);
    View => cpu::View = |View { start, bytes }, cpu, slot| {
        let view = cpu::View(slot.index * size_of::<ViewSlot>());
        *cpu.view(view) = ViewSlot { start: Wide::new(start), bytes: Wide::new(bytes) };
        view
    };
    Place => cpu::Place = |address, cpu, slot| {
        let place = cpu::Place(slot.index * size_of::<Wide<Place>>());
        *cpu.place(place) = Wide::new(address);
        place
    };
    () => Ahead = |(), _, _| Ahead(NO_DISTANCE);
    () => Back = |(), _, _| Back(NO_DISTANCE);
    u32 => Cost = |units, _, slot| Cost(slot.scratch.wrapping_add(slot.put(units.to_le())));
    u32 => u32 = |value, _, _| value;
    u32 => f32 = |bits, _, _| f32::from_bits(bits);
    i32 => isize = |value, _, _| value as isize;
    i32 => i64 = |value, _, _| value.into();
    u64 => i64 = |bits, _, _| bits as i64;
}

/// Reads the first operand back.
trait Take: Sized {
    #[inline(always)]
    fn take(self, _: &mut Cpu) -> Self {
        self
    }

    /// The same, in a way that suits a `Vec2`.
    #[inline(always)]
    fn take_lanes(self, _: &mut Cpu) -> Self {
        self
    }
}

macro_rules! take_registers {
    ($($register:ty),*) => {$(
        impl Take for $register {
            #[inline(always)]
            fn take(self, cpu: &mut Cpu) -> Self {
                // SAFETY: `give` put it at the start of the scratch frame.
                unsafe { load(cpu.fp, 0) }
            }
        }
    )*};
}
take_registers!(Word, Quad);

impl Take for Pair {
    #[inline(always)]
    fn take(self, cpu: &mut Cpu) -> Self {
        // SAFETY: `give` put it at the start of the scratch frame.
        unsafe { load(cpu.fp, 0) }
    }

    /// Joins the lanes in a vector register. LLVM would otherwise shift them together as integers.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline(always)]
    fn take_lanes(self, cpu: &mut Cpu) -> Self {
        use core::arch::x86_64::{_mm_castps_si128, _mm_cvtsi128_si64, _mm_setr_ps};
        // SAFETY: as in `take`, and SSE2 is on.
        unsafe {
            _mm_cvtsi128_si64(_mm_castps_si128(_mm_setr_ps(
                load(cpu.fp, 0),
                load(cpu.fp, 4),
                0.0,
                0.0,
            )))
        }
    }
}

const fn gives_lanes(op: Op) -> bool {
    matches!(op, Op::MakeV2) || matches!(op.name().as_bytes(), [b'V', b'2', ..])
}

impl Take for View {
    #[inline(always)]
    fn take(self, cpu: &mut Cpu) -> Self {
        let ViewSlot { start, bytes } = *cpu.view(cpu::View(0));
        Self { start: start.get(), bytes: bytes.get() }
    }
}

impl Take for Place {
    #[inline(always)]
    fn take(self, cpu: &mut Cpu) -> Self {
        cpu.place(cpu::Place(0)).get()
    }
}

impl Take for () {}
impl Take for u32 {}
impl Take for i32 {}

macro_rules! kinds {
    ($($($kind:ident)+: $local:ty, $framed:ty => $operand:ty;)*) => {
        mod local_kind { use super::*; $($(pub type $kind = $local;)+)* }
        mod framed_kind { use super::*; $($(pub type $kind = $framed;)+)* }
        mod meaning_kind { use super::*; $($(pub type $kind = $operand;)+)* }
    };
}

kinds! {
    In4 Out4: super::Word, u32 => Reg<1>;
    In8 Out8: Pair, u32 => Reg<2>;
    In16 Out16: Quad, u32 => Reg<4>;
    InN OutN Window Result HostArgs HostResult: u32, u32 => Reg<0>;
    Offset4: u32, u32 => Offset<1>;
    Offset8: u32, u32 => Offset<2>;
    Offset16: u32, u32 => Offset<4>;
    OffsetN: u32, u32 => Offset<0>;
    ViewIn ViewOut: View, View => cpu::View;
    PlaceIn PlaceOut: Place, Place => cpu::Place;
    Bytes Stride Saved Cases Small Type Import Signal Script Word: u32, u32 => u32;
    Ahead: (), () => cpu::Ahead;
    Back: (), () => cpu::Back;
    Cost: u32, u32 => cpu::Cost;
    Callee: i32, i32 => isize;
    Int: i32, i32 => i64;
    Float: u32, u32 => f32;
    Long: u64, u64 => i64;
}

/// The type and the name of the first operand.
macro_rules! first {
    (type $kinds:ident) => {
        ()
    };
    (type $kinds:ident $kind:ident $($rest:ident)*) => {
        $kinds::$kind
    };
    (value) => {
        ()
    };
    (value $operand:ident $($rest:ident)*) => {
        $operand
    };
}

/// Runs a meaning on `$cpu`, which takes the scratch frame for its own if `$local`.
macro_rules! run {
    ($cpu:ident, $local:literal, $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*) => $flow:ident, $out:ident) => {
        let (mut scratch, mut banks) = (MaybeUninit::<[Quad; MAX_OPERANDS]>::uninit(), MaybeUninit::<Banks>::uninit());
        let mut slot = Slot { scratch: scratch.as_mut_ptr().cast(), index: 0 };
        $cpu.banks = banks.as_mut_ptr();
        if $local {
            $cpu.fp = slot.scratch;
        }
        let first = first!(value $($operand)*);
        $(
            let $operand: meaning_kind::$kind = $operand.give(&mut $cpu, slot);
            slot.index += 1;
        )*
        let $flow = meaning::$run $(::<$with>)? (&mut $cpu, $($operand),*);
        let $out = Take::take(first, &mut $cpu);
    };
}

impl Cpu {
    /// # Safety
    /// It is the state of native code, at the instruction that ends at `end`.
    #[inline(always)]
    pub(super) unsafe fn native(
        machine: *mut Machine,
        this: *mut u8,
        budget: i64,
        fp: *mut u8,
        end: u32,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(Regs { pc: (*machine).address_of(end), fp, this, budget }, machine) }
    }
}

impl<T> Done<T> {
    #[inline(always)]
    pub(super) fn new(cpu: &Cpu, flow: Flow, out: T) -> Self {
        let (trapped, jumped) = (matches!(flow, Flow::Trap), matches!(flow, Flow::Jumped));
        Self { trapped, jumped, budget: cpu.budget, this: cpu.this, out }
    }
}

macro_rules! framed {
    ($module:ident, $inline:meta; $($name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        /// After a trap, the machine knows where it was.
        #[allow(non_snake_case, unused_mut, unused_assignments, unused_variables)]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments, clippy::let_unit_value, clippy::unit_arg)]
        pub mod $module {
            use super::*;
            $(
                #[$inline]
                pub unsafe fn $name(
                    machine: *mut Machine, this: *mut u8, budget: i64, fp: *mut u8, end: u32,
                    $($operand: framed_kind::$kind),*
                ) -> Done<first!(type framed_kind $($kind)*)> {
                    // SAFETY: see the module.
                    let mut cpu = unsafe { Cpu::native(machine, this, budget, fp, end) };
                    run!(cpu, false, $run $(::<$with>)? ($($operand: $kind),*) => flow, out);
                    if let Flow::Trap = flow {
                        cpu.save();
                    }
                    Done::new(&cpu, flow, out)
                }
            )*
        }
    };
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident = $run:ident $(::<$with:tt>)? ($($operand:ident: $kind:ident),*);)*) => {
        #[allow(non_snake_case, unused_mut, unused_assignments, unused_variables)]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments, clippy::let_unit_value, clippy::unit_arg)]
        pub mod local {
            use super::*;
            $(
                // Where size counts, LLVM takes no hint, though most of these are smaller than their call.
                #[cfg_attr(small_code, inline(always))]
                #[cfg_attr(not(small_code), inline)]
                pub unsafe fn $name(
                    machine: *mut Machine, this: *mut u8, budget: i64, $($operand: local_kind::$kind),*
                ) -> Done<first!(type local_kind $($kind)*)> {
                    let nowhere = core::ptr::null_mut();
                    // SAFETY: see the module.
                    let mut cpu = unsafe { Cpu::new(Regs { pc: nowhere, fp: nowhere, this, budget }, machine) };
                    run!(cpu, true, $run $(::<$with>)? ($($operand: $kind),*) => flow, out);
                    let out = if const { gives_lanes(Op::$name) } { out.take_lanes(&mut cpu) } else { out };
                    Done::new(&cpu, flow, out)
                }
            )*
        }

        framed!(framed, inline; $($name = $run $(::<$with>)? ($($operand: $kind),*);)*);
        framed!(inlined, inline(always); $($name = $run $(::<$with>)? ($($operand: $kind),*);)*);
    };
}
crate::instruction_set!(declare);
