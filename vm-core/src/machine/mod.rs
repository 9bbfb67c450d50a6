//! The whole state of one VM, with the host's type erased so that it is compiled once.

mod binding;
mod calls;
mod entry;
mod link;
mod unwind;

pub(crate) use binding::{CALLER_LENDS_STACK, Stopped, TRAPPED, Thunk};
#[cfg(feature = "native")]
pub(crate) use calls::CallRecord;
pub(crate) use calls::Calls;
pub(crate) use entry::{ENTRY_SIZE, Entry, EntryKind, HANDLER_OVERHEAD, return_address};
pub(crate) use link::{Link, Linker, Offer, Wide, import_id};

use crate::Settings;
use crate::bundle::{Bundle, Function, Import, Section};
use crate::fault::{Code, Fail, Fault};
use crate::heap::Heap;
use crate::instances::Instances;
use crate::interp::Banks;
use crate::isa::Op;
use crate::memory::{Block, Capacities, NONE, Region, Table};
use crate::sched::Scheduler;
use crate::signals::Signals;
use crate::types::SELF_FIELD;

/// The interpreter's state between instructions. While it runs, these are in machine registers.
///
/// `pc` and `fp` lie apart, or an entry would read both in one load that stalls on their fresh stores.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Regs {
    /// In the bundle's code, or at a [`return_address`]. The code's very start means no script.
    pub pc: *const u8,
    /// The instance's fields, in the arena; the arena's start when there is no instance.
    pub this: *mut u8,
    /// The frame's start, in the stack.
    pub fp: *mut u8,
    /// Units left. Below zero is a fault.
    pub budget: i64,
}

/// Why instructions stopped running. The common faults are only named here, so that their
/// instructions stay free of calls; the driver words them.
#[derive(Clone, Copy)]
pub(crate) enum Trap {
    /// The entry that native code made is over.
    Halt,
    /// A function was entered without the depth, stack or budget that it asks for.
    Enter,
    Budget,
    Index {
        index: i64,
        bytes: u32,
        stride: u32,
    },
    DivideByZero,
    DeadInstance,
    BadHandle,
    MissingReturn,
    /// The handlers of one outer call, or the waiters of one phase, took too much between them.
    TotalBudget,
    /// `Machine::fail` says what went wrong.
    Failed,
    /// A fault is unwinding to `Machine::unwind_to`, through a binding.
    Unwinding,
}

/// `Machine::trap` has been set.
pub(crate) struct Trapped;

pub(crate) type Step<T = ()> = Result<T, Trapped>;

/// The [`Host`](crate::Host)'s methods, which find the host in `Machine::host`.
#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    pub fault: fn(&Fault<'_>),
    /// Runs a handler of the host's; false if it panicked.
    pub signal: fn(&mut Machine, u32, crate::SignalArgs) -> bool,
}

/// What every instruction may need comes first, where short offsets reach it.
#[repr(C)]
pub struct Machine {
    pub(crate) regs: Regs,
    pub(crate) calls: Calls,
    /// Frames end by here. It is raised on demand up to the stack's end, so it is also a high-water mark.
    pub(crate) stack_limit: *mut u8,
    pub(crate) code: *const u8,
    /// The bundle's text section.
    pub(crate) constants: &'static [u8],
    /// The rows of its functions, which every call from the host looks at.
    #[cfg(not(target_os = "none"))]
    pub(crate) functions: &'static [[u8; size_of::<Function>()]],
    /// The host that the call in progress was given.
    pub(crate) host: *mut (),
    /// What the handlers of the outer call in progress may still spend.
    pub(crate) total_left: i64,
    pub(crate) budget: i64,
    pub(crate) total_budget: i64,
    /// The offset in the stack of the innermost `Entry`, or `NONE`.
    pub(crate) entry: u32,
    /// While native code runs: where the free stack begins, and the inlined calls around it.
    pub(crate) stack_top: u32,
    pub(crate) inlined: u32,
    /// How many runs of the interpreter are on the native stack.
    pub(crate) nesting: u32,
    /// The entry that a fault is unwinding to, or `NONE`.
    pub(crate) unwind_to: u32,
    pub(crate) trap: Trap,
    #[cfg(feature = "native")]
    pub(crate) native: crate::native::State,
    pub(crate) heap: Heap,
    pub(crate) instances: Instances,
    pub(crate) links: Table<'static, Link>,
    pub(crate) stack: Region,
    pub(crate) signals: Signals,
    pub(crate) sched: Scheduler,
    pub(crate) bundle: Bundle<'static>,
    pub(crate) settings: Settings,
    pub(crate) capacities: Capacities,
    pub(crate) hooks: Hooks,
    pub(crate) fail: Fail,
    /// Indexed, so their offset matters little.
    pub(crate) banks: Banks,
}

impl Machine {
    /// Lays the machine out in `block`. It is unfit to run if the block was too small.
    #[inline(always)]
    pub(crate) fn new(
        block: &mut Block<'static>,
        bundle: Bundle<'static>,
        capacities: &Capacities,
        hooks: Hooks,
    ) -> Self {
        let null = core::ptr::null_mut();
        Self {
            links: block.table(capacities.imports.max(bundle.count::<Import>())),
            calls: Calls::new(block, capacities.depth),
            instances: Instances::new(block, capacities.instances),
            signals: Signals::new(block, capacities.connections),
            sched: Scheduler::new(block, capacities.coroutines),
            stack: Region::new(block.bytes(capacities.stack.min(1 << 30).into())),
            heap: Heap::new(block, capacities),
            banks: Banks::UNSET,
            regs: Regs { pc: null, fp: null, this: null, budget: 0 },
            stack_limit: null,
            code: null,
            constants: &[],
            #[cfg(not(target_os = "none"))]
            functions: &[],
            host: null.cast(),
            total_left: 0,
            budget: 0,
            total_budget: 0,
            entry: NONE,
            stack_top: 0,
            inlined: 0,
            nesting: 0,
            unwind_to: NONE,
            trap: Trap::Halt,
            #[cfg(feature = "native")]
            native: Default::default(),
            bundle,
            settings: Settings::default(),
            capacities: *capacities,
            hooks,
            fail: Fail::new(""),
        }
    }

    /// Makes `bundle` the one that runs. It is verified, linked, and leaves the heap's objects below
    /// the limit that it sets.
    pub(crate) fn adopt(&mut self, bundle: Bundle<'static>) {
        self.bundle = bundle;
        self.constants = bundle.section(Section::Text);
        #[cfg(not(target_os = "none"))]
        {
            self.functions = bundle.section(Section::Functions).as_chunks().0;
        }
        self.code = bundle.section(Section::Code).as_ptr();
        self.heap.limit = (self.heap.arena.len() - bundle.largest_record()) & !7;
        assert!(self.heap.top <= self.heap.limit);
        self.banks.reset(self.heap.arena.pointer(0));
        self.stack_limit = self.stack_limit.max(self.stack.pointer(0));
        self.configure(self.settings);
        self.rest();
    }

    pub(crate) fn configure(&mut self, settings: Settings) {
        let units = |count: u64| count.min(1 << 62) as i64;
        self.settings = settings;
        self.budget = units(settings.budget);
        self.total_budget =
            units(settings.budget.saturating_mul(settings.budgets_per_outer_call.into()));
        self.pace();
        #[cfg(feature = "native")]
        self.native.choose(&self.bundle, settings.dispatcher);
    }

    /// Empties the stacks.
    pub(crate) fn rest(&mut self) {
        self.regs = Regs {
            pc: self.code,
            fp: self.stack.pointer(0),
            this: self.heap.arena.pointer(0),
            budget: 0,
        };
        self.calls.clear(self.capacities.depth);
        (self.entry, self.unwind_to) = (NONE, NONE);
        (self.stack_top, self.inlined, self.nesting) = (0, 0, 0);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.entry == NONE
    }

    /// For the methods of `Vm`, which no binding can reach.
    pub(crate) fn assert_idle(&self) {
        assert!(self.is_idle(), "a panic unwound through the VM");
    }

    /// The `ScriptRef` of the instance that is running. Forged code can change it, so it is only a claim.
    #[inline(always)]
    pub(crate) fn own_key(&self) -> u64 {
        self.heap.arena.value(self.heap.arena.offset(self.regs.this) + SELF_FIELD as u32)
    }

    #[inline(always)]
    pub(crate) fn function(&self, index: u32) -> Option<Function> {
        #[cfg(not(target_os = "none"))]
        return self.functions.get(index as usize).map(|row| crate::bundle::Record::read(row));
        #[cfg(target_os = "none")]
        Some(self.bundle.get::<Function>(index)).filter(|function| function.code != 0)
    }

    /// The offset in the code of an address in it.
    #[inline(always)]
    pub(crate) fn offset_of(&self, pc: *const u8) -> u32 {
        pc.addr().wrapping_sub(self.code.addr()) as u32
    }

    #[inline(always)]
    pub(crate) fn address_of(&self, offset: u32) -> *const u8 {
        self.code.wrapping_add(offset as usize)
    }

    #[inline(always)]
    pub(crate) fn trap<T>(&mut self, trap: Trap) -> Step<T> {
        self.trap = trap;
        Err(Trapped)
    }

    #[inline]
    pub(crate) fn raise<T>(&mut self, fail: Fail) -> Step<T> {
        self.fail = fail;
        self.trap(Trap::Failed)
    }

    /// [`raise`](Self::raise) for a fixed message. The callers hold no `Fail` on their stacks.
    #[inline(always)]
    pub(crate) fn refuse<T>(&mut self, code: Code, message: &str) -> Step<T> {
        self.refuse_with(code, &[message])
    }

    #[inline(always)]
    pub(crate) fn refuse_with<T>(&mut self, code: Code, parts: &[&str]) -> Step<T> {
        self.set_fail(code, parts);
        self.trap(Trap::Failed)
    }

    #[cold]
    #[inline(never)]
    fn set_fail(&mut self, code: Code, parts: &[&str]) {
        self.fail.rewrite(code, parts);
    }

    #[inline(always)]
    pub(crate) fn exhausted<T>(&mut self, capacity: &str) -> Step<T> {
        self.set_exhausted(capacity);
        Err(Trapped)
    }

    #[cold]
    #[inline(never)]
    fn set_exhausted(&mut self, capacity: &str) {
        _ = self.raise::<()>(Fail::full(capacity));
    }

    #[inline]
    pub(crate) fn charge(&mut self, units: u32) -> Step {
        self.regs.budget -= i64::from(units);
        if self.regs.budget < 0 { self.trap(Trap::Budget) } else { Ok(()) }
    }

    /// Checks that the stack reaches `end`.
    #[inline]
    pub(crate) fn need_stack(&mut self, end: u32) -> Step {
        if end <= self.stack.offset(self.stack_limit) {
            Ok(())
        } else {
            self.raise_stack_limit(end)
        }
    }

    #[cold]
    fn raise_stack_limit(&mut self, end: u32) -> Step {
        if end > self.stack.len() {
            return self.exhausted("stack");
        }
        self.stack_limit = self.stack.pointer(end);
        Ok(())
    }

    /// Runs from `regs` until the entry that native code has just made is over.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn run(&mut self) {
        self.nesting += 1;
        loop {
            #[cfg(feature = "native")]
            match self.native.running {
                Some(native) => crate::interp::compiled::run(self, native),
                None => crate::interp::dispatch(self),
            }
            #[cfg(not(feature = "native"))]
            crate::interp::dispatch(self);
            if matches!(self.trap, Trap::Halt) || self.recover().is_err() {
                break;
            }
        }
        self.nesting -= 1;
    }

    /// Runs the entry that native code has just made, from the instruction that takes its turns.
    pub(crate) fn run_turns(&mut self, first: Op) {
        self.return_to_entry(first);
        self.run();
    }

    /// Runs the entry that native code has just made, from the start of the function at `code`.
    #[inline]
    pub(crate) fn run_function(&mut self, code: u32) {
        if crate::interp::enter(self, code) || self.recover().is_ok() {
            self.run();
        }
    }

    /// In place of a call from a binding. Each has a budget of its own, so they count toward the outer
    /// call's total as handlers do.
    #[cold]
    pub(crate) fn refuse_over_total(&mut self) {
        self.trap = Trap::TotalBudget;
        if self.recover().is_ok() {
            self.run();
        }
    }

    /// Whether native code may start a script now.
    #[inline]
    pub(crate) fn may_enter(&mut self) -> Step {
        // After a panic that the host caught, a new entry could overwrite those that were left behind.
        if cfg!(panic = "unwind") {
            assert!(self.entry.wrapping_add(1) <= self.stack_top, "a panic unwound through the VM");
        }
        if self.unwind_to != NONE || self.nesting >= self.settings.nesting {
            return self.refuse(Code::Depth, "bindings and scripts call each other too deeply");
        }
        Ok(())
    }
}
