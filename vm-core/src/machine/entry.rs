//! Entries: the places where the VM, not a `Call`, enters a function.
//!
//! An entry pushes a call record that returns to one of the VM's own instructions. That instruction
//! takes the entry's next turn (instance, handler or coroutine) without leaving the dispatcher, so a
//! plain `Return` needs no test, and neither `Emit` nor `start` uses native stack.
//!
//! The entry's state lies on the stack just below the frame it makes. Register operands are not
//! negative (V2) and results go at or below a window (V7), so running code cannot reach it.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::{Machine, Step, Trap};
use crate::fault::Code;
use crate::isa::Op;
use crate::memory::{NONE, copy_words};
use crate::sched::{Place, Wait};
use crate::signals::SignalId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    /// Every `Ready`, `FixedUpdate` or `Update`.
    Pass,
    /// Every coroutine that is due.
    Phase,
    /// One call from the host.
    Call,
    HostEmit,
    Emit,
    /// A coroutine's first stretch. A fault passes through it, to the entry that started it.
    Start,
}

impl EntryKind {
    /// The instruction that its turns return to.
    pub fn op(self) -> Op {
        match self {
            Self::Pass => Op::NextInstance,
            Self::Phase => Op::NextCoroutine,
            Self::Call => Op::Called,
            Self::HostEmit | Self::Emit => Op::NextHandler,
            Self::Start => Op::Started,
        }
    }

    /// Whether native code made it, and waits for it to end.
    pub fn is_native(self) -> bool {
        !matches!(self, Self::Emit | Self::Start)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    /// The budget of the code that it interrupted.
    pub budget: i64,
    /// Emit: its number. Start: the coroutine's key. Pass: the bits of `dt`.
    pub value: u64,
    kind: u32,
    /// The offset of the entry around it, or `NONE`.
    pub parent: u32,
    /// The index of its call record.
    pub record: u32,
    /// Offsets of the code and the frame that it interrupted.
    pub pc: u32,
    pub fp: u32,
    /// Whose turn it is, and who stops at a fault; or `NONE`.
    pub instance: u32,
    /// Pass: the roster. Emit: the source. Phase, Start: the coroutine that is on the stack, or `NONE`.
    pub subject: u32,
    /// Pass: the next turn. Emit: the next connection, or `NONE`. Start: the register for the key.
    /// Call: `NONE` after a fault. Phase: `NONE` once those that were due have run.
    pub cursor: u32,
    /// Pass: the number of turns. Emit: the last connection.
    pub last: u32,
    /// Emit: bytes of arguments, which lie just below the entry.
    pub args: u32,
}

/// What a handler adds to its outer call's total besides what it spends, so that a storm of empty
/// handlers ends as soon as an endless loop of that many budgets would.
pub(crate) const HANDLER_OVERHEAD: i64 = 8;

pub(crate) const ENTRY_SIZE: u32 = size_of::<Entry>() as u32;

impl Entry {
    #[inline(always)]
    pub fn kind(&self) -> EntryKind {
        use EntryKind::*;
        [Pass, Phase, Call, HostEmit, Emit, Start].get(self.kind as usize).copied().unwrap_or(Call)
    }
}

/// Code that holds one internal instruction, after a result operand of 0 for `Return` to find.
#[inline(always)]
pub(crate) fn return_address(op: Op) -> *const u8 {
    const fn stub(op: Op) -> [u8; 4] {
        [0, 0, op as u8, 0]
    }
    static STUBS: [[u8; 4]; 5] = [
        stub(Op::NextInstance),
        stub(Op::NextHandler),
        stub(Op::NextCoroutine),
        stub(Op::Started),
        stub(Op::Called),
    ];
    STUBS[op as usize - Op::NextInstance as usize].as_ptr().wrapping_add(2)
}

impl Machine {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn entry_at(&self, offset: u32) -> &Entry {
        // SAFETY: see `entry_address`.
        unsafe { &*self.entry_address(offset) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn entry_at_mut(&mut self, offset: u32) -> &mut Entry {
        // SAFETY: see `entry_address`.
        unsafe { &mut *self.entry_address(offset) }
    }

    /// Every offset of an entry comes from `push_entry`, which checks its room; no script can name one.
    #[inline(always)]
    fn entry_address(&self, offset: u32) -> *mut Entry {
        debug_assert!(offset.is_multiple_of(8) && offset <= self.stack.len() - ENTRY_SIZE);
        self.stack.pointer(offset).cast()
    }

    /// Begins an entry at the 8-aligned `offset` in the stack, with room for `args` bytes in its
    /// frame. `regs` is left in that frame, at no code.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn push_entry(
        &mut self,
        kind: EntryKind,
        offset: u32,
        args: u32,
        inlined: u32,
    ) -> Step<&mut Entry> {
        self.need_stack(offset + ENTRY_SIZE + args)?;
        if self.calls.is_full() {
            return self.too_deep();
        }
        let frame = self.stack.pointer(offset + ENTRY_SIZE);
        // SAFETY: checked above.
        unsafe { self.calls.push(return_address(kind.op()), frame, self.regs.this, inlined) };
        let entry = Entry {
            budget: self.regs.budget,
            kind: kind as u32,
            parent: self.entry,
            record: self.calls.index(),
            pc: self.offset_of(self.regs.pc),
            fp: self.stack.offset(self.regs.fp),
            instance: NONE,
            subject: NONE,
            ..Entry::zeroed()
        };
        (self.entry, self.regs.pc, self.regs.fp) = (offset, self.code, frame);
        let place = self.entry_at_mut(offset);
        *place = entry;
        Ok(place)
    }

    #[cold]
    pub(crate) fn too_deep<T>(&mut self) -> Step<T> {
        let depth = crate::num::int_text(self.capacities.depth.into());
        self.refuse_with(Code::Depth, &["calls nest deeper than ", &depth])
    }

    /// Does what the `Return` of the innermost entry's function would, from any depth above it.
    pub(crate) fn return_to_entry(&mut self, op: Op) {
        let index = self.entry_at(self.entry).record;
        let record = self.calls.get(index);
        self.calls.set_index(index - 1);
        (self.regs.pc, self.regs.fp, self.regs.this) =
            (return_address(op), record.fp.get(), record.this.get());
    }

    /// Ends the innermost entry, which has been returned to. The code it interrupted goes on.
    #[inline(never)]
    pub(crate) fn pop_entry(&mut self) -> Step {
        self.pop_entry_of(self.entry_at(self.entry).kind())
    }

    /// The same, where its kind is known.
    #[inline(always)]
    pub(crate) fn pop_entry_of(&mut self, kind: EntryKind) -> Step {
        let entry = *self.entry_at(self.entry);
        // A binding's calls have budgets of their own, like handlers, and count as those do.
        if kind == EntryKind::Call {
            self.total_left -= self.budget + HANDLER_OVERHEAD - self.regs.budget;
        }
        (self.entry, self.regs.pc, self.regs.fp) =
            (entry.parent, self.address_of(entry.pc), self.stack.pointer(entry.fp));
        match kind {
            EntryKind::Emit | EntryKind::HostEmit => self.end_emit(entry.subject),
            EntryKind::Phase | EntryKind::Start if entry.subject != NONE => {
                self.leave_coroutine(entry.subject)
            }
            _ => {}
        }
        // A coroutine's first stretch spends its starter's budget.
        if kind != EntryKind::Start {
            self.regs.budget = entry.budget;
        }
        if kind.is_native() { self.trap(Trap::Halt) } else { Ok(()) }
    }

    /// Begins an `Emit` of the `bytes` of arguments that end at the 8-aligned `end`. False if
    /// nobody listens.
    #[inline(always)]
    pub(crate) fn begin_emit(
        &mut self,
        kind: EntryKind,
        id: SignalId,
        end: u32,
        bytes: u32,
        inlined: u32,
    ) -> Step<bool> {
        let Some(source) = self.signals.source(id) else { return Ok(false) };
        let found = *self.signals.sources.at(source);
        if found.emitting == u16::MAX {
            return self.too_deep();
        }
        let (number, last) = (self.signals.emits + 1, self.signals.of_source.last(found.first));
        let entry = self.push_entry(kind, end, bytes, inlined)?;
        (entry.value, entry.subject, entry.cursor, entry.last, entry.args) =
            (number, source, found.first, last, bytes);
        self.signals.emits = number;
        self.signals.sources.at_mut(source).emitting += 1;
        Ok(true)
    }

    /// Calls a handler of the host's, in the `Emit` that has been returned to.
    #[inline(never)]
    pub(crate) fn call_host_handler(&mut self, connection: u32) -> Step {
        let at = self.entry;
        let entry = *self.entry_at(at);
        let handler = self.signals.connections.at(connection).handler;
        let outer = (self.stack_top, self.inlined);
        (self.stack_top, self.inlined, self.regs.pc) = (at + ENTRY_SIZE, 0, self.code);
        self.calls.set_index(entry.record);
        let survived = (self.hooks.signal)(
            self,
            handler,
            crate::SignalArgs { at: at - entry.args, len: entry.args },
        );
        (self.stack_top, self.inlined) = outer;
        self.check_return_from_native(at)?;
        if !survived {
            self.report(NONE);
            self.signals.connections.at_mut(connection).until = 0;
            self.disconnect(connection);
        }
        self.return_to_entry(Op::NextHandler);
        Ok(())
    }

    /// After native code that may have run scripts, and began with `entry` innermost.
    #[inline]
    pub(crate) fn check_return_from_native(&mut self, entry: u32) -> Step {
        // Only a panic that the host itself caught can leave entries behind.
        assert!(self.entry == entry, "a panic unwound through the VM");
        if self.unwind_to == NONE { Ok(()) } else { self.trap(Trap::Unwinding) }
    }

    /// Begins a coroutine of `owner` with the `bytes` of arguments that end at the 8-aligned `end`.
    #[inline(always)]
    pub(crate) fn begin_start(
        &mut self,
        owner: u32,
        end: u32,
        bytes: u32,
        inlined: u32,
        dst: u32,
    ) -> Step {
        let key = self.new_coroutine(owner)?;
        let Ok(entry) = self.push_entry(EntryKind::Start, end, bytes, inlined) else {
            self.leave_coroutine(key as u32);
            return Err(super::Trapped);
        };
        (entry.value, entry.subject, entry.cursor) = (key, key as u32, dst);
        // SAFETY: the arguments are whole words (V2) and `push_entry` checked the room above them.
        unsafe { copy_words(self.stack.pointer(end - bytes), self.regs.fp, bytes as usize) };
        Ok(())
    }

    /// Keeps the first `saved` bytes of the coroutine's frame and puts it to sleep. The caller then
    /// returns from the frame.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, saved: u32, wait: Wait) -> Step {
        let entry = self.entry_at(self.entry);
        let slot = entry.subject;
        if !matches!(entry.kind(), EntryKind::Phase | EntryKind::Start)
            || entry.record != self.calls.index()
        {
            return self.bad_handle();
        }
        let coroutine = self.sched.slots.at(slot);
        if coroutine.place != Place::Executing as u32 {
            return Ok(());
        }
        if coroutine.room < saved {
            self.give_frame_room(slot, saved)?;
        }
        let resume = self.offset_of(self.regs.pc);
        let coroutine = self.sched.slots.at_mut(slot);
        (coroutine.resume, coroutine.saved) = (resume, saved);
        let kept = self.heap.arena.slice_mut(coroutine.frame, saved);
        // SAFETY: `saved` is whole words of the frame (V2).
        unsafe { copy_words(self.regs.fp, kept.as_mut_ptr(), kept.len()) };
        self.entry_at_mut(self.entry).subject = NONE;
        self.sched.sleep(slot, wait);
        Ok(())
    }

    #[inline(never)]
    fn give_frame_room(&mut self, slot: u32, bytes: u32) -> Step {
        self.make_room(bytes, 1)?;
        let object = self.heap.allocate(bytes, bytes, crate::heap::PLAIN);
        let coroutine = self.sched.slots.at_mut(slot);
        (coroutine.object, coroutine.frame, coroutine.room) =
            (object, self.heap.offset(object), bytes);
        Ok(())
    }

    /// In the phase that has been returned to: resumes the next coroutine, or ends the phase.
    ///
    /// It needs no check of depth or stack. A phase is outermost, so the frame has at least the room
    /// that it had when it was started.
    #[inline(always)]
    pub(crate) fn resume_next(&mut self) -> Step {
        let left = core::mem::replace(&mut self.entry_at_mut(0).subject, NONE);
        if left != NONE {
            self.leave_coroutine(left);
        }
        let slot = match self.sched.due.pop() {
            Some(slot) => {
                self.total_left = self.total_budget;
                slot
            }
            None => self.next_waiter()?,
        };
        self.sched.slots.at_mut(slot).place = Place::Executing as u32;
        let coroutine = *self.sched.slots.at(slot);
        let entry = self.entry_at_mut(0);
        (entry.subject, entry.instance) = (slot, coroutine.owner);
        let kept = self.heap.arena.slice(coroutine.frame, coroutine.saved);
        // SAFETY: they came from a frame of this function, and the stack has room for one.
        unsafe { copy_words(kept.as_ptr(), self.regs.fp, kept.len()) };
        self.calls.top = self.calls.top.wrapping_add(1);
        self.regs.pc = self.address_of(coroutine.resume);
        self.regs.this = self.heap.arena.pointer(self.instances.live.at(coroutine.owner).fields);
        self.regs.budget = self.budget;
        Ok(())
    }

    /// The next coroutine that another's end has woken in this phase. They could wake each other for
    /// ever, so they share one total, as handlers do. The one that passes it stops, and the rest wait a frame.
    #[inline(never)]
    fn next_waiter(&mut self) -> Step<u32> {
        self.total_left -= self.budget + HANDLER_OVERHEAD - self.regs.budget;
        let entry = self.entry_at_mut(0);
        let previous = entry.instance;
        if core::mem::replace(&mut entry.cursor, NONE) == 0 {
            self.total_left = self.total_budget;
        }
        let sched = &mut self.sched;
        if self.total_left >= 0
            && let Some(slot) = sched.waiting.pop(&mut sched.late)
        {
            return Ok(slot);
        }
        sched.phase = None;
        let late = core::mem::replace(&mut sched.late, NONE);
        sched.postpone(late);
        if late != NONE && self.instances.is_running(previous) {
            self.calls.top = self.calls.top.wrapping_add(1);
            self.regs.pc = self.code;
            return self.trap(Trap::TotalBudget);
        }
        // It halts, since the host made it.
        self.pop_entry().map(|()| NONE)
    }
}
