//! What a meaning works with: the machine's hot state, and its operands.

use crate::isa::{BANK_SIZE, Prologue};
use crate::machine::{Machine, Regs, Step, Trap, Wide};

/// What follows an instruction.
#[must_use]
#[derive(Clone, Copy)]
pub(crate) enum Flow {
    /// The next one in the code.
    Next,
    /// The one that `pc` was moved to.
    Jumped,
    /// Nothing: `Machine::trap` says why.
    Trap,
}

impl<T> From<Step<T>> for Flow {
    #[inline(always)]
    fn from(step: Step<T>) -> Self {
        if step.is_ok() { Self::Next } else { Self::Trap }
    }
}

/// The bytes of a slice's elements, inside the arena.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct ViewSlot {
    pub start: Wide<*mut u8>,
    pub bytes: Wide<usize>,
}

/// Every address here is 4-aligned and at most the heap's limit. One that has gone stale is still
/// inside the arena, so forged code that uses it garbles only script data.
#[repr(C)]
pub(crate) struct Banks {
    places: [Wide<*mut u8>; BANK_SIZE],
    views: [ViewSlot; BANK_SIZE],
}

impl Banks {
    // SAFETY: null pointers and empty views. `reset` comes before any instruction.
    pub const UNSET: Self = unsafe { core::mem::zeroed() };

    pub fn reset(&mut self, arena: *mut u8) {
        let start = Wide::new(arena);
        self.places.fill(start);
        self.views.fill(ViewSlot { start, bytes: Wide::new(0) });
    }
}

/// In place of a register, an operand that came in a carrier. No real operand is this large, so the test
/// for it never reaches machine code.
pub(super) const CARRIED: usize = usize::MAX;

/// A register of `WORDS` 32-bit words. 0 words means that a `Bytes` operand gives the size.
#[derive(Clone, Copy)]
pub(super) struct Reg<const WORDS: usize>(pub(super) usize);
/// Likewise, an offset in a record.
#[derive(Clone, Copy)]
pub(super) struct Offset<const WORDS: usize>(pub(super) usize);
#[derive(Clone, Copy)]
pub(super) struct View(pub(super) usize);
#[derive(Clone, Copy)]
pub(super) struct Place(pub(super) usize);
/// Where a jump's distance lies in the code. Reading it only when the jump is taken keeps the jump a
/// branch that the processor predicts, and not a conditional move that it must wait for.
#[derive(Clone, Copy)]
pub(super) struct Ahead(pub(super) *const u8);
#[derive(Clone, Copy)]
pub(super) struct Back(pub(super) *const u8);
/// Likewise read late, which leaves a machine register free meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Cost(pub(super) *const u8);

/// The address of a value of `WORDS` words, in the stack or the arena.
#[derive(Clone, Copy)]
pub(super) struct Cell<const WORDS: usize>(pub(super) *mut u8);

#[repr(C, packed(4))]
struct Aligned4<T>(T);

impl<const WORDS: usize> Cell<WORDS> {
    /// On Arm, hides that a pair's address is a sum, so that one `ldrd` or `strd` moves both words.
    #[inline(always)]
    fn address(self) -> *mut u8 {
        #[cfg(target_arch = "arm")]
        if WORDS == 2 {
            let mut address = self.0;
            // SAFETY: it is no instruction.
            #[allow(clippy::pointers_in_nomem_asm_block)]
            unsafe {
                core::arch::asm!("/* {} */", inout(reg) address, options(pure, nomem, nostack, preserves_flags));
            }
            return address;
        }
        self.0
    }

    #[inline(always)]
    fn read<T: bytemuck::Pod>(self) -> T {
        const { assert!(size_of::<T>() == 4 * WORDS) };
        // SAFETY: a cell is a verified operand (V2, V3) added to a valid base, or a checked element.
        unsafe { self.address().cast::<Aligned4<T>>().read().0 }
    }

    #[inline(always)]
    fn write<T: bytemuck::Pod>(self, value: T) {
        const { assert!(size_of::<T>() == 4 * WORDS) };
        // SAFETY: as in `read`.
        unsafe { self.address().cast::<Aligned4<T>>().write(Aligned4(value)) }
    }

    #[inline(always)]
    pub fn copy_from(self, from: Self) {
        // Whole integers, so that a fused step can take the value from the one before it.
        match WORDS {
            1 => Cell::<1>(self.0).write(Cell::<1>(from.0).read::<u32>()),
            2 => Cell::<2>(self.0).write(Cell::<2>(from.0).read::<u64>()),
            _ => self.write(from.read::<[u32; WORDS]>()),
        }
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> f32 {
        assert!(lane < WORDS);
        let x = Cell::<1>(self.0.wrapping_add(4 * lane)).read::<f32>();
        if cfg!(target_endian = "big") { swap_float(x) } else { x }
    }

    /// Works out every lane, and only then writes them. Lane by lane is the form that LLVM turns into
    /// vector instructions; a small array would travel in an integer register.
    #[inline(always)]
    pub fn set_lanes(self, mut value_of: impl FnMut(usize) -> f32) {
        let mut lanes = [0.0; WORDS];
        let mut lane = 0;
        while lane < WORDS {
            lanes[lane] = value_of(lane);
            lane += 1;
        }
        lane = 0;
        while lane < WORDS {
            let x = if cfg!(target_endian = "big") { swap_float(lanes[lane]) } else { lanes[lane] };
            Cell::<1>(self.0.wrapping_add(4 * lane)).write(x);
            lane += 1;
        }
    }
}

impl Cell<4> {
    /// One store, which a load of the whole vector can be fed from without a stall.
    #[inline(always)]
    pub fn set_whole(self, lanes: [f32; 4]) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        self.write(bytemuck::cast::<_, core::arch::x86_64::__m128>(lanes));
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        self.set_lanes(|lane| lanes[lane]);
    }
}

fn swap_float(x: f32) -> f32 {
    f32::from_bits(x.to_bits().swap_bytes())
}

impl Cell<1> {
    #[inline(always)]
    pub fn word(self) -> u32 {
        u32::from_le(self.read())
    }

    #[inline(always)]
    pub fn set_word(self, word: u32) {
        self.write(word.to_le());
    }
}

impl Cell<2> {
    #[inline(always)]
    pub fn int(self) -> i64 {
        i64::from_le(self.read())
    }

    #[inline(always)]
    pub fn set_int(self, n: i64) {
        self.write(n.to_le());
    }
}

impl Cell<0> {
    /// `bytes` is the instruction's own `Bytes` operand. The two may overlap.
    #[inline(always)]
    pub fn copy_bytes_from(self, from: Self, bytes: u32) {
        // SAFETY: the verifier checked both cells with this size (V2, V3).
        unsafe { from.0.cast::<u32>().copy_to(self.0.cast(), bytes as usize / 4) }
    }
}

/// The hot state, which the dispatchers keep in machine registers.
pub(crate) struct Cpu {
    /// While a meaning runs, the end of its instruction.
    pub(super) pc: *const u8,
    pub(super) fp: *mut u8,
    pub(super) this: *mut u8,
    pub(super) budget: i64,
    pub(super) machine: *mut Machine,
    /// The machine's, except in native code.
    pub(super) banks: *mut Banks,
    /// The value that the register [`CARRIED`] stands for. Only the tail-call dispatcher has one.
    pub(super) carried: *mut u8,
}

impl Cpu {
    /// # Safety
    /// `regs` is a state that `machine` may run from, and nothing else uses `machine` meanwhile.
    #[inline(always)]
    pub(super) unsafe fn new(Regs { pc, fp, this, budget }: Regs, machine: *mut Machine) -> Self {
        // SAFETY: the caller's promise.
        Self {
            pc,
            fp,
            this,
            budget,
            machine,
            banks: unsafe { &raw mut (*machine).banks },
            carried: fp,
        }
    }

    #[inline(always)]
    pub(super) fn machine(&mut self) -> &mut Machine {
        // SAFETY: `new`'s promise.
        unsafe { &mut *self.machine }
    }

    #[inline(always)]
    pub(super) fn save(&mut self) {
        self.machine().regs =
            Regs { pc: self.pc, fp: self.fp, this: self.this, budget: self.budget };
    }

    /// Runs code that may make calls, with the hot state in the machine, where it may change.
    #[inline(always)]
    pub(super) fn outside<T>(&mut self, work: impl FnOnce(&mut Machine) -> Step<T>) -> Step<T> {
        self.save();
        let result = work(self.machine());
        self.reload();
        result
    }

    #[inline(always)]
    pub(super) fn reload(&mut self) {
        Regs { pc: self.pc, fp: self.fp, this: self.this, budget: self.budget } =
            self.machine().regs;
    }

    #[inline(always)]
    pub(super) fn trap(&mut self, trap: Trap) -> Flow {
        cold();
        self.machine().trap = trap;
        Flow::Trap
    }

    #[inline(always)]
    pub(super) fn reg<const WORDS: usize>(&self, reg: Reg<WORDS>) -> Cell<WORDS> {
        Cell(if cfg!(tail_calls) && reg.0 == CARRIED {
            self.carried
        } else {
            self.fp.wrapping_add(reg.0)
        })
    }

    /// A register's offset in the stack.
    #[inline(always)]
    pub(super) fn stack_offset<const WORDS: usize>(&mut self, reg: Reg<WORDS>) -> u32 {
        let address = self.reg(reg).0;
        self.machine().stack.offset(address)
    }

    #[inline(always)]
    pub(super) fn field<const WORDS: usize>(&self, offset: Offset<WORDS>) -> Cell<WORDS> {
        Cell(self.this.wrapping_add(offset.0))
    }

    #[inline(always)]
    pub(super) fn place(&mut self, place: Place) -> &mut Wide<*mut u8> {
        // SAFETY: the operand is the byte offset of one of the places (V4).
        unsafe { &mut *(&raw mut (*self.banks).places).byte_add(place.0).cast() }
    }

    #[inline(always)]
    pub(super) fn at<const WORDS: usize>(
        &mut self,
        place: Place,
        offset: Offset<WORDS>,
    ) -> Cell<WORDS> {
        Cell(self.place(place).get().wrapping_add(offset.0))
    }

    #[inline(always)]
    pub(super) fn view(&mut self, view: View) -> &mut ViewSlot {
        // SAFETY: the operand is the byte offset of one of the views (V4).
        unsafe { &mut *(&raw mut (*self.banks).views).byte_add(view.0).cast() }
    }

    #[inline(always)]
    pub(super) fn int(&self, reg: Reg<2>) -> i64 {
        self.reg(reg).int()
    }

    /// A handle, reference, string or slice.
    #[inline(always)]
    pub(super) fn key(&self, reg: Reg<2>) -> u64 {
        self.int(reg) as u64
    }

    #[inline(always)]
    pub(super) fn float(&self, reg: Reg<1>) -> f32 {
        self.reg(reg).lane(0)
    }

    #[inline(always)]
    pub(super) fn bool(&self, reg: Reg<1>) -> bool {
        self.reg(reg).word() != 0
    }

    #[inline(always)]
    pub(super) fn give_int(&self, dst: Reg<2>, n: i64) -> Flow {
        self.reg(dst).set_int(n);
        Flow::Next
    }

    #[inline(always)]
    pub(super) fn give_key(&self, dst: Reg<2>, key: Step<u64>) -> Flow {
        key.map_or(Flow::Trap, |key| self.give_int(dst, key as i64))
    }

    #[inline(always)]
    pub(super) fn give_lanes<const WORDS: usize>(
        &self,
        dst: Reg<WORDS>,
        value_of: impl FnMut(usize) -> f32,
    ) -> Flow {
        self.reg(dst).set_lanes(value_of);
        Flow::Next
    }

    #[inline(always)]
    pub(super) fn give_float(&self, dst: Reg<1>, x: f32) -> Flow {
        self.give_lanes(dst, |_| x)
    }

    #[inline(always)]
    pub(super) fn give_bool(&self, dst: Reg<1>, b: bool) -> Flow {
        self.reg(dst).set_word(b.into());
        Flow::Next
    }

    #[inline(always)]
    pub(super) fn jump_if(&mut self, taken: bool, to: Ahead) -> Flow {
        if !taken {
            return Flow::Next;
        }
        // SAFETY: it points at an operand of this instruction (V1).
        self.pc = self.pc.wrapping_add(u32::from_le_bytes(unsafe { *to.0.cast() }) as usize);
        Flow::Jumped
    }

    #[inline(always)]
    pub(super) fn charge(&mut self, cost: Cost) -> Flow {
        // SAFETY: it points at an operand of this instruction (V1).
        self.budget -= i64::from(u16::from_le_bytes(unsafe { *cost.0.cast() }));
        if self.budget < 0 { self.trap(Trap::Budget) } else { Flow::Next }
    }

    #[inline(always)]
    pub(super) fn loop_if(&mut self, taken: bool, to: Back, cost: Cost) -> Flow {
        if !taken {
            return Flow::Next;
        }
        if let Flow::Trap = self.charge(cost) {
            return Flow::Trap;
        }
        // SAFETY: it points at an operand of this instruction (V1).
        self.pc = self.pc.wrapping_sub(u32::from_le_bytes(unsafe { *to.0.cast() }) as usize);
        Flow::Jumped
    }

    /// Goes to the function whose first instruction is at `code` (V6). Its frame is at `fp`, and its
    /// call record, which has `room`, is pushed.
    #[inline(always)]
    pub(super) fn enter(&mut self, code: *const u8, room: isize) -> Flow {
        // SAFETY: a prologue precedes every function (V6).
        let prologue = Prologue::from_bytes(unsafe { &*code.sub(Prologue::SIZE).cast() });
        self.pc = code;
        self.budget -= i64::from(prologue.cost);
        // Whichever runs short makes the whole negative, so one branch tests all three.
        let stack_left = self.machine().stack_limit.addr().wrapping_sub(self.fp.addr()) as isize;
        let short = (room + 1 - prologue.depth as isize) | (stack_left - prologue.frame as isize);
        if (self.budget | short as i64) < 0 {
            return self.trap(Trap::Enter);
        }
        Flow::Jumped
    }
}

#[cold]
#[inline(always)]
pub(crate) fn cold() {}
