//! Takes an entry's turns with native functions, and lends a call to the interpreter.
//!
//! The entries, their records and the meanings that choose the next turn are the interpreter's.

use super::direct::REPEAT;
use crate::interp::cpu::{Cpu, Flow};
use crate::interp::meaning;
use crate::isa::{Op, Prologue};
use crate::machine::{EntryKind, Machine, Step, Trapped, Wide};
use crate::native::{EntryPoint, Native};

/// Like `dispatch`: runs the innermost entry, which the host made, until a trap.
pub(crate) fn run(machine: &mut Machine, native: &Native) {
    if machine.nesting == 1 {
        let bytes = machine.settings.native_stack as usize;
        machine.native.stack_floor = Machine::native_stack_position().saturating_sub(bytes);
    }
    _ = run_entry(machine, native);
}

/// Runs the entry that a `Start` or an `Emit` has made inside `outer`, to its end.
#[inline(never)]
pub(super) fn finish_entries(machine: &mut Machine, outer: u32, mut trapped: bool) -> Step {
    let Some(native) = machine.native.running else { unreachable!() };
    loop {
        if trapped {
            machine.recover_inside(outer)?;
        }
        trapped = run_entry(machine, native).is_err();
        if !trapped {
            return Ok(());
        }
    }
}

/// Goes on with the innermost entry, which has been returned to or has just entered a function.
#[inline(always)]
fn run_entry(machine: &mut Machine, native: &Native) -> Step {
    // SAFETY: a prologue precedes every function (V6), and only a resume begins anywhere else.
    let starting = |pc: *const u8| unsafe {
        native
            .functions
            .get(Prologue::from_bytes(&*pc.sub(Prologue::SIZE).cast()).function as usize)?
            .entry
    };
    let once = |pc, offset| Some((starting(pc)?, offset));
    let repeating = |pc, _| Some((starting(pc)?, REPEAT));
    let resuming = |_, offset| Some((native.function_at(offset).entry?, offset));
    match machine.entry_at(machine.entry).kind() {
        EntryKind::Pass => turns(machine, repeating, meaning::next_instance),
        EntryKind::Phase => turns(machine, resuming, meaning::next_coroutine),
        EntryKind::Emit | EntryKind::HostEmit => turns(machine, once, meaning::next_handler),
        EntryKind::Start => turns(machine, once, meaning::started),
        EntryKind::Call => turns(machine, once, meaning::called),
    }
}

/// `find` takes the address and the offset of the code that has been entered, and gives its native
/// function with the last argument for that.
#[inline(never)]
fn turns(
    machine: &mut Machine,
    find: impl Fn(*const u8, u32) -> Option<(EntryPoint, u32)>,
    next: impl Fn(&mut Cpu) -> Flow,
) -> Step {
    let (entry, has_stack) = (machine.entry, machine.has_native_stack());
    let record = machine.calls.address(machine.entry_at(entry).record);
    // SAFETY: the machine's own state is at a return address, or where a turn begins.
    let mut cpu = unsafe { Cpu::new(machine.regs, machine) };
    loop {
        if cpu.machine().calls.top == record {
            let Cpu { pc, fp, this, budget, .. } = cpu;
            let m = cpu.machine();
            if let Some((function, at)) = find(pc, m.offset_of(pc)).filter(|_| has_stack) {
                let room = m.calls.current().room.get();
                // SAFETY: it is the translation of the function that has been entered.
                cpu.budget = unsafe { function(m, fp, this, room, budget, at) };
                if cpu.budget < 0 {
                    cpu.machine().native.unwound = 0;
                    return Err(Trapped);
                }
            } else {
                cpu.outside(|machine| interpret(machine, &|_| true))?;
            }
            // A yield has returned already, and a `Return` has not.
            cpu.machine().calls.top = record;
            _ = meaning::ret(&mut cpu);
        } else if cpu.machine().entry != entry {
            cpu.save();
            return Ok(());
        }
        if let Flow::Trap = next(&mut cpu) {
            cpu.save();
            return Err(Trapped);
        }
    }
}

/// Stands in for a return address, to make the interpreter stop there.
#[repr(C)]
struct Stop {
    /// The offset in the code that it stands in for.
    real: u32,
    /// The operand that `Return` finds before a return address.
    result: [u8; 2],
    /// Any instruction that only traps would do.
    opcode: [u8; 2],
}

impl Machine {
    /// The offset in the code that a call's record, unless it is an entry's, returns to.
    pub(crate) fn return_offset(&self, pc: *const u8) -> u32 {
        let code = self.bundle.section(crate::bundle::Section::Code).as_ptr_range();
        if self.native.running.is_none() || code.contains(&pc) {
            return self.offset_of(pc);
        }
        // SAFETY: such a record leads outside the code only while `interpret` has its `Stop` there.
        unsafe { (*pc.sub(core::mem::offset_of!(Stop, opcode)).cast::<Stop>()).real }
    }

    /// `recover`, for native code that has `outer` innermost. A trap that is not handled by an entry
    /// inside that one is left for the code's callers.
    #[cold]
    fn recover_inside(&mut self, outer: u32) -> Step {
        if self.retry_if_entering() {
            return Ok(());
        }
        if self.entry == outer {
            return Err(Trapped);
        }
        self.begin_unwinding();
        // Entries lie on the stack, so the inner ones have the greater offsets.
        if self.unwind_to > outer {
            self.unwind()
        } else {
            self.trap(crate::machine::Trap::Unwinding)
        }
    }
}

/// Interprets the call whose record is innermost, from where `begin` leaves `regs`; false from it is a
/// trap. The record stays, and the result is left at the start of the callee's frame.
#[cold]
#[inline(never)]
pub(crate) fn interpret(machine: &mut Machine, begin: &dyn Fn(&mut Machine) -> bool) -> Step {
    let (outer, index, record) = (machine.entry, machine.calls.index(), *machine.calls.current());
    let window = machine.regs.fp.addr() - record.fp.get().addr();
    let stop = Stop {
        real: machine.offset_of(record.pc.get()),
        result: (window as u16).to_le_bytes(),
        opcode: (Op::MissingReturn as u16).to_le_bytes(),
    };
    let address = (&raw const stop).cast::<u8>().wrapping_add(core::mem::offset_of!(Stop, opcode));
    let Restore { machine, .. } = &mut Restore { machine, index, pc: record.pc };
    machine.calls.current().pc = Wide::new(address);
    let mut running = begin(machine);
    loop {
        if running {
            crate::interp::dispatch(machine);
        }
        if machine.calls.index() < index {
            machine.calls.set_index(index);
            return Ok(());
        }
        machine.recover_inside(outer)?;
        running = true;
    }
}

/// Gives a record its return address back, so that not even a panic leaves it pointing at a `Stop`.
struct Restore<'a> {
    machine: &'a mut Machine,
    index: u32,
    pc: Wide<*const u8>,
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        let calls = &mut self.machine.calls;
        let top = calls.index();
        calls.set_index(self.index);
        calls.current().pc = self.pc;
        calls.set_index(top);
    }
}
