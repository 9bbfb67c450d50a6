//! Calls and returns, and the loop over a pass's instances.

use super::memory::fields_of;
use super::*;
use crate::machine::{ENTRY_SIZE, Entry, EntryKind, Machine, Trap};
use crate::memory::NONE;

meanings! {
    fn call_on(c: &mut Cpu, this: *mut u8, callee: isize, args: Span, inlined: u32) -> Flow {
        let Cpu { pc, fp, this: caller, .. } = *c;
        // SAFETY: a function is running.
        let room = unsafe { c.machine().calls.push(pc, fp, caller, inlined) };
        (c.fp, c.this) = (c.reg(args).0, this);
        c.enter(pc.wrapping_offset(callee), room)
    }

    pub fn call(c: &mut Cpu, callee: isize, args: Span, inlined: u32, _dst: Span) -> Flow {
        call_on(c, c.this, callee, args, inlined)
    }

    pub fn call_ref(c: &mut Cpu, target: Pair, callee: isize, args: Span, inlined: u32, _dst: Span) -> Flow {
        let Some(fields) = fields_of(c, target) else { return c.trap(Trap::DeadInstance) };
        call_on(c, fields, callee, args, inlined)
    }

    pub fn call_host(c: &mut Cpu, dst: Span, args: Span, import: u32, inlined: u32) -> Flow {
        let (dst, args) = (c.reg(dst).0, c.reg(args).0);
        c.save();
        let m = c.machine();
        m.inlined = inlined;
        // SAFETY: they are this instruction's operands.
        let succeeded = unsafe { m.call_any_binding(import, args, dst) };
        c.reload();
        if succeeded { Flow::Next } else { Flow::Trap }
    }

    pub fn ret(c: &mut Cpu) -> Flow {
        let calls = &mut c.machine().calls;
        let record = *calls.current();
        calls.top = calls.top.wrapping_sub(1);
        (c.pc, c.fp, c.this) = (record.pc.get(), record.fp.get(), record.this.get());
        Flow::Jumped
    }

    /// After `ret`, the register that the call asked for its result in. It is at or below the callee's
    /// frame (V7), so whatever fits in that frame fits here.
    fn result<const N: usize>(c: &Cpu) -> Cell<N> {
        // SAFETY: it is the last operand of every call, and precedes every return address.
        c.reg(Reg(u16::from_le_bytes(unsafe { *c.pc.sub(2).cast() }).into()))
    }

    pub fn ret_value<const N: usize>(c: &mut Cpu, a: Reg<N>) -> Flow {
        let (value, flow) = (c.reg(a), ret(c));
        result(c).copy_from(value);
        flow
    }

    pub fn ret_n(c: &mut Cpu, a: Span, bytes: u32) -> Flow {
        let (value, flow) = (c.reg(a), ret(c));
        result(c).copy_bytes_from(value, bytes);
        flow
    }

    pub fn missing_return(c: &mut Cpu) -> Flow {
        c.trap(Trap::MissingReturn)
    }

    /// The entry that has been returned to. Borrowing the machine's stack ends its validity.
    pub(super) fn returned_entry<'a>(c: &Cpu) -> &'a mut Entry {
        // SAFETY: only an entry's call record leads to an internal instruction (V1), and it restores
        // `fp` to just above the entry.
        unsafe { &mut *c.fp.sub(ENTRY_SIZE as usize).cast() }
    }

    /// Takes a turn of the entry that has been returned to, whose call record is still in place.
    pub fn take_turn(c: &mut Cpu, fields: u32, code: u32) -> Flow {
        let m = c.machine();
        m.calls.top = m.calls.top.wrapping_add(1);
        let (room, code) = (m.calls.current().room.get(), m.address_of(code));
        (c.this, c.budget) = (m.heap.arena.pointer(fields), m.budget);
        c.enter(code, room)
    }

    /// Ends the entry that has been returned to.
    pub fn called(c: &mut Cpu) -> Flow {
        c.outside(Machine::pop_entry).map_or(Flow::Trap, |()| Flow::Jumped)
    }

    /// `called`, for the host's call, without leaving the handler.
    pub fn call_ended(c: &mut Cpu) -> Flow {
        if cfg!(target_os = "none") {
            return called(c);
        }
        c.outside(|m| m.pop_entry_of(EntryKind::Call)).map_or(Flow::Trap, |()| Flow::Jumped)
    }

    pub fn next_instance(c: &mut Cpu) -> Flow {
        match choose_instance(c, |_| true) {
            Some((fields, code)) => take_turn(c, fields, code),
            None => called(c),
        }
    }

    /// The fields and the code of the pass's next turn, unless its code is not `wanted`.
    pub fn choose_instance(c: &mut Cpu, wanted: impl Fn(u32) -> bool) -> Option<(u32, u32)> {
        let entry = returned_entry(c);
        while entry.cursor < entry.last {
            let m = c.machine();
            // SAFETY: a pass names a roster and at most its length, rosters do not shrink while scripts
            // run, and every turn names a slot.
            let (turn, live) = unsafe {
                let roster = m.instances.rosters.get_unchecked(entry.subject as usize);
                let turn = *roster.get_unchecked(entry.cursor as usize);
                (turn, *m.instances.live.get_unchecked(turn.instance as usize))
            };
            if !wanted(turn.code) {
                break;
            }
            entry.cursor += 1;
            if live.generation != NONE {
                entry.instance = turn.instance;
                m.total_left = m.total_budget;
                // The pass made room for this argument.
                c.reg(Reg::<1>(0)).set_word(entry.value as u32);
                return Some((live.fields, turn.code));
            }
        }
        None
    }
}
