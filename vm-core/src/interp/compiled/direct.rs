//! Turns whose function the translator can foresee. It calls them directly, so LLVM can inline them, and
//! the processor predicts a comparison where it would have to predict an address.
//!
//! The first turn that was not foreseen hands the rest of its entry to `turns`. These are unsafe to call
//! except from the translation of the bundle that the machine runs.
#![allow(clippy::missing_safety_doc, reason = "the same for all, and stated above")]

use super::instructions::Done;
use super::turns::finish_entries;
use crate::interp::cpu::{Cpu, Flow, Reg, cold};
use crate::interp::meaning;
use crate::machine::{CallRecord, Machine, Step};
use crate::native::EntryPoint;

/// Given to an entry point in place of an offset, lets it go on to the [`next_instance`].
pub const REPEAT: u32 = 0;

/// If the next turn of the pass runs the function at `code` too, takes it, and gives its fields and its
/// budget before the function's cost. Depth and stack are as they were for the turn before.
#[inline(always)]
pub unsafe fn next_instance(
    machine: &mut Machine,
    fp: *mut u8,
    code: u32,
) -> Option<(*mut u8, i64)> {
    // SAFETY: `fp` is the pass's frame, which is all that choosing needs.
    let mut cpu = unsafe { Cpu::native(machine, fp, 0, fp, 0) };
    let (fields, _) = meaning::choose_instance(&mut cpu, |next| next == code)?;
    let machine = cpu.machine();
    Some((machine.heap.arena.pointer(fields), machine.budget))
}

impl Cpu {
    /// Returns from a native function, which gave `budget`, to the entry whose record is `record`.
    #[inline(always)]
    fn return_from_turn(&mut self, record: *mut CallRecord, budget: i64) -> Flow {
        if budget < 0 {
            cold();
            self.machine().native.unwound = 0;
            self.reload();
            return Flow::Trap;
        }
        (self.machine().calls.top, self.budget) = (record, budget);
        _ = meaning::ret(self);
        Flow::Next
    }

    /// Ends the instruction, and any entry that it has left open inside `outer`.
    #[inline(always)]
    fn finish(mut self, outer: u32, mut flow: Flow) -> Done<()> {
        if self.machine().entry != outer {
            cold();
            let trapped = matches!(flow, Flow::Trap);
            flow = self.outside(|machine| finish_entries(machine, outer, trapped)).into();
        } else if let Flow::Trap = flow {
            self.save();
        }
        Done::new(&self, flow, ())
    }
}

/// `Emit`. `handlers` takes an entry point's arguments, the last being a handler's code, and runs that
/// handler if it is one that it knows and it may be entered.
#[inline(always)]
pub unsafe fn emit(
    (machine, this, budget, fp, end): (*mut Machine, *mut u8, i64, *mut u8, u32),
    (signal, args, bytes, inlined): (u32, u32, u32, u32),
    handlers: impl Fn(&mut Machine, *mut u8, *mut u8, isize, i64, u32) -> Option<i64>,
) -> Done<()> {
    // SAFETY: see the module.
    let mut cpu = unsafe { Cpu::native(machine, this, budget, fp, end) };
    let outer = cpu.machine().entry;
    let flow = meaning::emit_with(&mut cpu, signal, Reg(args as usize), bytes, inlined, |cpu| {
        let (fp, record) = (cpu.fp, cpu.machine().calls.top.wrapping_add(1));
        // SAFETY: the entry's record stays in place between its turns.
        let room = unsafe { (*record).room.get() };
        loop {
            let flow = meaning::next_handler_with(cpu, |cpu, fields, code| {
                let m = cpu.machine();
                let (this, budget) = (m.heap.arena.pointer(fields), m.budget);
                m.calls.top = record;
                let Some(left) = handlers(m, fp, this, room, budget, code) else {
                    cold();
                    m.calls.top = record.wrapping_sub(1);
                    return meaning::take_turn(cpu, fields, code);
                };
                cpu.return_from_turn(record, left)
            });
            if !matches!(flow, Flow::Next) {
                return flow;
            }
            // It is the same already, but LLVM cannot know.
            cpu.fp = fp;
        }
    });
    cpu.finish(outer, flow)
}

/// `Start`, of the coroutine whose entry point is `coroutine`, if it has one.
#[inline(never)]
pub unsafe fn start(
    (machine, this, budget, fp, end): (*mut Machine, *mut u8, i64, *mut u8, u32),
    (dst, callee, args, bytes, inlined): (u32, i32, u32, u32, u32),
    coroutine: Option<EntryPoint>,
) -> Done<()> {
    // SAFETY: see the module.
    let mut cpu = unsafe { Cpu::native(machine, this, budget, fp, end) };
    let outer = cpu.machine().entry;
    let (dst, args) = (Reg(dst as usize), Reg(args as usize));
    let mut flow = meaning::start(&mut cpu, dst, callee as isize, args, bytes, inlined);
    if let (Flow::Jumped, Some(coroutine)) = (flow, coroutine)
        && cpu.machine().has_native_stack()
    {
        let Cpu { fp, this, budget, .. } = cpu;
        let m = cpu.machine();
        let (record, room) = (m.calls.top, m.calls.current().room.get());
        // SAFETY: it is the translation of the function that has been entered.
        let left = unsafe { coroutine(m, fp, this, room, budget, end.wrapping_add_signed(callee)) };
        flow = cpu.return_from_turn(record, left);
        if let Flow::Next = flow {
            flow = meaning::started(&mut cpu);
        }
    }
    cpu.finish(outer, flow)
}

/// `Concat`, with the loop over its parts unrolled, unless size counts.
#[inline(always)]
pub unsafe fn concat<const COUNT: u32, const SORTS: u32>(
    (machine, this, budget, fp, end): (*mut Machine, *mut u8, i64, *mut u8, u32),
    dst: u32,
    parts: u32,
) -> Done<()> {
    #[inline(never)]
    fn join<const COUNT: u32, const SORTS: u32>(m: &mut Machine, parts: u32) -> Step<u64> {
        m.concat_inline(parts, COUNT, SORTS)
    }
    // SAFETY: see the module.
    let mut cpu = unsafe { Cpu::native(machine, this, budget, fp, end) };
    let flow =
        meaning::concat_with(&mut cpu, Reg(dst as usize), Reg(parts as usize), |m, parts| {
            if cfg!(small_code) {
                m.concat(parts, COUNT, SORTS)
            } else {
                join::<COUNT, SORTS>(m, parts)
            }
        });
    Done::new(&cpu, flow, ())
}
