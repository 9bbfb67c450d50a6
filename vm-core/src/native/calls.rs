//! Calls between native functions.
//!
//! A function gives the budget that is left, which is negative after a trap. One that may collect, or
//! run other scripts, has its call record pushed as the interpreter would. Any other has none: only a
//! fault needs it, and then the caller fills it in on the way back.
//!
//! Every function here is unsafe to call except from the translation of the bundle that `m` runs.
#![allow(clippy::missing_safety_doc, reason = "the same for all, and stated above")]

use super::values::Word;
use crate::interp::compiled;
use crate::machine::Machine;

pub const TRAPPED: i64 = -1;

impl Machine {
    #[inline(always)]
    pub(crate) fn native_stack_position() -> usize {
        let marker = core::mem::MaybeUninit::<u8>::uninit();
        marker.as_ptr().addr()
    }

    #[inline(always)]
    pub(crate) fn has_native_stack(&self) -> bool {
        Self::native_stack_position() >= self.native.stack_floor
    }
}

/// Whether a function with that prologue has all that it needs. If not, the interpreter takes the call,
/// and so finds the fault or the fallback that is due.
#[inline(always)]
pub unsafe fn may_enter(
    m: *mut Machine,
    fp: *mut u8,
    room: isize,
    budget: i64,
    (frame, depth, cost): (u16, u16, u16),
) -> bool {
    // SAFETY: see the module.
    let m = unsafe { &mut *m };
    let end = fp.wrapping_add(frame.into());
    if end > m.stack_limit {
        compiled::cold();
        if end > m.stack.pointer(m.stack.len()) {
            return false;
        }
        m.stack_limit = end;
    }
    budget >= cost.into() && room + 1 >= depth as isize && m.has_native_stack()
}

/// Records the call that ends at `end`.
#[inline(always)]
pub unsafe fn push(m: *mut Machine, end: u32, fp: *mut u8, this: *mut u8, inlined: u32) {
    // SAFETY: a function is running, and it has its record, as its callee will.
    unsafe {
        let m = &mut *m;
        m.calls.push(m.address_of(end), fp, this, inlined);
    }
}

/// Gives the caller's fields, which may have moved.
#[inline(always)]
pub unsafe fn pop(m: *mut Machine) -> *mut u8 {
    // SAFETY: see the module.
    let calls = unsafe { &mut (*m).calls };
    let this = calls.current().this.get();
    calls.top = calls.top.wrapping_sub(1);
    this
}

/// Notes that the instruction that ends at `end` has trapped.
#[cold]
#[inline(never)]
pub unsafe fn trapped_at(m: *mut Machine, end: u32, budget: i64) {
    // SAFETY: see the module.
    let m = unsafe { &mut *m };
    (m.regs.pc, m.regs.budget) = (m.address_of(end), budget);
}

/// Records the call that ends at `end` after all, now that it has trapped.
#[cold]
#[inline(never)]
pub unsafe fn trapped_in_call(m: *mut Machine, end: u32) {
    // SAFETY: see the module.
    let m = unsafe { &mut *m };
    m.calls.insert(m.native.unwound, m.address_of(end));
    m.native.unwound += 1;
}

/// Calls a binding that leaves the VM alone. False if it trapped.
#[inline(always)]
pub unsafe fn call_binding(m: *mut Machine, import: u32, args: *mut u8, dst: *mut u8) -> bool {
    // SAFETY: the operands are those of a `CallHost`.
    unsafe { (*m).call_binding(import, args, dst) }
}

/// A call for the interpreter to take.
pub struct Detour<'a> {
    /// The offset of the callee's first instruction.
    pub code: u32,
    /// Whether the call's record is pushed.
    pub recorded: bool,
    /// The words of its arguments that are not yet in its frame, with their offsets.
    pub args: &'a [(u16, Word)],
    /// Bytes of its result, which it leaves at the start of its frame.
    pub result: u32,
}

#[cold]
#[inline(never)]
pub unsafe fn interpret(
    m: *mut Machine,
    fp: *mut u8,
    this: *mut u8,
    room: isize,
    budget: i64,
    call: &Detour<'_>,
) -> i64 {
    // SAFETY: see the module.
    let m = unsafe { &mut *m };
    let frame = m.stack.offset(fp);
    for &(offset, word) in call.args {
        // The frame is not known to fit yet.
        let at = (frame + u32::from(offset)) as usize;
        if let Some(bytes) = m.stack.bytes_mut().get_mut(at..at + 4) {
            bytes.copy_from_slice(&word.to_ne_bytes());
        }
    }
    if !call.recorded {
        let inlined = m.calls.current().room.get() - 1 - room;
        // SAFETY: the records that are missing would have had more room.
        unsafe { m.calls.push(m.code, fp, this, inlined as u32) };
    }
    let record = m.calls.index();
    (m.regs.fp, m.regs.this, m.regs.budget) = (fp, this, budget);
    let returned = compiled::interpret(m, &|m| crate::interp::enter(m, call.code));
    // Only a forged fallback can return less than its function.
    let returned = returned.and_then(|()| m.need_stack(frame + call.result));
    if !call.recorded {
        m.native.unwound = m.calls.index() - record;
        m.calls.remove(m.native.unwound);
    }
    if returned.is_ok() { m.regs.budget } else { TRAPPED }
}
