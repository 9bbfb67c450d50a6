//! What happens after a trap: who stops, what the host is told, and where running goes on.

use super::{EntryKind, Machine, Step, Trap};
use crate::bundle::Function;
use crate::fault::{Code, Fault};
use crate::instances::State;
use crate::memory::{NONE, some};
use crate::num::int_text;
use crate::signals::SCRIPT_OWNER;

impl Machine {
    /// Leaves `regs` where running can go on; or traps, if the native caller must return instead.
    #[cold]
    pub(super) fn recover(&mut self) -> Step {
        if self.retry_if_entering() {
            return Ok(());
        }
        self.begin_unwinding();
        self.unwind()
    }

    pub(crate) fn retry_if_entering(&mut self) -> bool {
        matches!(self.trap, Trap::Enter) && self.retry_entering().is_ok()
    }

    pub(crate) fn begin_unwinding(&mut self) {
        if !matches!(self.trap, Trap::Unwinding) {
            self.fault();
        }
    }

    /// `regs` is at the first instruction of a function whose call record is pushed.
    fn retry_entering(&mut self) -> Step {
        let mut code = self.offset_of(self.regs.pc);
        let mut prologue = self.bundle.prologue(code).unwrap_or_default();
        #[cfg(feature = "std")]
        {
            let wanted = prologue.depth as isize - 1 - self.calls.current().room.get();
            self.calls.grant(wanted);
        }
        let room = self.calls.current().room.get();
        if room >= 0 && room + 1 < prologue.depth as isize {
            code = self
                .bundle
                .get::<Function>(self.bundle.get::<Function>(prologue.function).fallback)
                .code;
            self.regs.budget += i64::from(prologue.cost);
            prologue = self.bundle.prologue(code).unwrap_or_default();
            self.regs.budget -= i64::from(prologue.cost);
        }
        // Until it is entered, the function is not on the stack that a fault reports.
        self.regs.pc = self.code;
        if room < 0 {
            return self.too_deep();
        }
        self.need_stack(self.stack.offset(self.regs.fp) + u32::from(prologue.frame))?;
        self.charge(0)?;
        self.regs.pc = self.address_of(code);
        Ok(())
    }

    /// Puts the trap into words, in `fail`.
    pub(crate) fn word_trap(&mut self) {
        let (code, message) = match self.trap {
            Trap::Budget => (Code::Budget, "instruction budget exceeded"),
            Trap::TotalBudget => (Code::Budget, "handlers or waiters exceeded their total budget"),
            Trap::Index { .. } => (Code::Index, "index "),
            Trap::DivideByZero => (Code::DivideByZero, "integer division by zero"),
            Trap::DeadInstance => {
                (Code::DeadReference, "script reference is nil or its instance has stopped")
            }
            Trap::BadHandle => (Code::BadHandle, "invalid string or slice handle"),
            Trap::MissingReturn => (Code::MissingReturn, "missing return"),
            Trap::Halt | Trap::Enter | Trap::Failed | Trap::Unwinding => return,
        };
        if let Trap::Index { index, bytes, stride } = self.trap {
            let (index, length) = (int_text(index), int_text((bytes / stride.max(1)).into()));
            self.set_fail(code, &[message, &index, " is out of range for length ", &length]);
        } else {
            self.set_fail(code, &[message]);
        }
    }

    /// Tells the host of `fail`.
    pub(crate) fn report(&self, slot: u32) {
        (self.hooks.fault)(&Fault { machine: self, slot });
    }

    /// Reports the trap, stops the instance that answers for it, and sets `unwind_to`.
    fn fault(&mut self) {
        self.word_trap();
        let (target, slot) = match self.fail.code() {
            Code::Depth => self.endless_emit(),
            _ if matches!(self.trap, Trap::TotalBudget) => self.outer_call(),
            _ => None,
        }
        .unwrap_or_else(|| self.boundary(self.entry));
        // An instance that is already stopping, further down the stack, may still fault.
        self.report(slot);
        if slot != NONE {
            self.stop_instance(slot, State::Faulted);
            if self.fail.code() == Code::Exhausted {
                self.release_memory(slot);
            }
        }
        self.unwind_to = target;
    }

    /// The offsets of `from` and the entries around it, innermost first.
    fn entries(&self, from: u32) -> impl Iterator<Item = u32> + use<'_> {
        core::iter::successors(some(from), move |&at| some(self.entry_at(at).parent))
    }

    /// The innermost entry from `from` on that a fault stops at, with its instance.
    fn boundary(&self, from: u32) -> (u32, u32) {
        let found = self.entries(from).find(|&at| self.entry_at(at).kind() != EntryKind::Start);
        found.map_or((NONE, NONE), |at| (at, self.entry_at(at).instance))
    }

    /// The instance that would stop at a fault.
    pub(crate) fn current_instance(&self) -> Option<u32> {
        some(self.boundary(self.entry).1)
    }

    fn outer_call(&self) -> Option<(u32, u32)> {
        self.entries(self.entry).last().map(|at| self.boundary(at))
    }

    /// If a script's signal is being emitted inside itself: where its `Emit`s unwind to, and the emitter.
    fn endless_emit(&mut self) -> Option<(u32, u32)> {
        let emitted = |at: u32| {
            Some(self.entry_at(at))
                .filter(|entry| entry.kind() == EntryKind::Emit)
                .map(|entry| entry.subject)
        };
        let source = self.entries(self.entry).filter_map(emitted).find(|&source| {
            let source = self.signals.sources.at(source);
            source.owner == SCRIPT_OWNER && source.emitting > 1
        })?;
        let emitter = self.instances.present(self.signals.by_key.key(source))?;
        let outermost =
            self.entries(self.entry).filter(|&at| emitted(at) == Some(source)).last()?;
        let entry = self.entry_at_mut(outermost);
        entry.cursor = NONE;
        let parent = entry.parent;
        // The call that began it is abandoned if it is the emitter's own.
        let (around, instance) = self.boundary(parent);
        Some((if instance == emitter { around } else { outermost }, emitter))
    }

    /// Drops every entry inside `unwind_to`, and returns to that one.
    pub(crate) fn unwind(&mut self) -> Step {
        loop {
            let kind = self.entry_at(self.entry).kind();
            self.return_to_entry(kind.op());
            if kind == EntryKind::Call {
                self.entry_at_mut(self.entry).cursor = NONE;
            }
            if self.entry == self.unwind_to {
                self.unwind_to = NONE;
                self.regs.budget = self.regs.budget.max(0);
                return Ok(());
            }
            self.pop_entry()?;
        }
    }
}
