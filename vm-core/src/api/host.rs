//! What the VM asks of its host, and what the host may tune.
#![allow(unsafe_code)]

use super::{Runtime, SignalArgs};
use crate::ReloadWarning;
use crate::bind::catch_panic;
use crate::bundle::Bundle;
use crate::fault::Fault;
use crate::machine::Hooks;

/// The state that bindings work on. Every call that can run scripts borrows it.
pub trait Host: Sized {
    /// A script has faulted, and its instance is about to stop.
    fn fault(&mut self, fault: &Fault<'_>);

    /// A signal has reached the connection that the host made with the number `handler`.
    fn signal(&mut self, _vm: &mut Runtime<Self>, _handler: u32, _args: SignalArgs) {}

    /// A reload has done something that the scripts' author should hear about.
    fn reload_warning(&mut self, _warning: ReloadWarning<'_>) {}

    /// A reload has swapped the code, and `Reloaded` is about to run. Look scripts, fields and methods
    /// up again here; [`ScriptId::successor`](crate::ScriptId::successor) follows renames.
    fn code_changed(&mut self, _vm: &mut Runtime<Self>, _previous: Bundle<'_>) {}
}

impl Hooks {
    pub(crate) fn of<H: Host>() -> Self {
        // SAFETY, for each: hooks run only during a call of a `Runtime<H>` that was lent the host.
        Self {
            fault: |fault| {
                let host = unsafe { &mut *fault.machine.host.cast::<H>() };
                _ = catch_panic(|| {
                    host.fault(fault);
                    Ok(())
                });
            },
            signal: |machine, handler, args| {
                let host = unsafe { &mut *machine.host.cast::<H>() };
                let result = catch_panic(|| {
                    host.signal(unsafe { Runtime::wrap(machine) }, handler, args);
                    Ok(())
                });
                result.map_err(|fail| machine.fail = fail).is_ok()
            },
        }
    }
}

/// The VM, paused before one of a bundle's instructions.
#[cfg(feature = "observe")]
pub struct Observed<'a> {
    machine: &'a crate::machine::Machine,
    /// The instruction's offset in the code.
    pub offset: u32,
}

#[cfg(feature = "observe")]
impl<'a> Observed<'a> {
    /// `None` at one of the VM's own instructions.
    pub(crate) fn of(machine: &'a crate::machine::Machine) -> Option<Self> {
        let code = machine.bundle.section(crate::bundle::Section::Code).as_ptr_range();
        code.contains(&machine.regs.pc)
            .then(|| Self { machine, offset: machine.offset_of(machine.regs.pc) })
    }

    pub fn bundle(&self) -> Bundle<'a> {
        self.machine.bundle
    }

    /// Offsets inside the calls that led here, innermost first. [`Frame::at`](crate::Frame::at) names them.
    pub fn callers(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.machine.frames().skip(1).map(|(end, _)| end - 1)
    }

    /// Bytes that the heap has given out so far, and how many times it has been collected.
    pub fn heap(&self) -> (u64, u64) {
        let heap = &self.machine.heap;
        (heap.reclaimed + u64::from(heap.top), heap.collections)
    }
}

/// How instructions are run. Results are the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "nothing rests on observers being equal"
)]
pub enum Dispatcher {
    /// Native code, if the bundle has any; else tail calls in an optimised x86-64 or AArch64 build; else
    /// the loop.
    #[default]
    Fastest,
    Loop,
    /// The loop, calling this before each instruction. For profilers and debuggers.
    #[cfg(feature = "observe")]
    Observed(fn(&Observed<'_>)),
}

impl Dispatcher {
    /// Whether `Fastest` differs from `Loop` in this build.
    pub const HAS_TAIL_CALLS: bool = cfg!(tail_calls);
}

/// Limits and pacing. They can be changed between calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Units that one lifecycle call, resume or handler may spend. A unit is about one loop pass or call.
    pub budget: u64,
    /// How many budgets all the handlers of one outer call may spend between them. The same goes for
    /// the coroutines that other coroutines' ends wake in one frame.
    pub budgets_per_outer_call: u32,
    /// How deep bindings that run scripts that call bindings may nest. Each level takes native stack.
    pub nesting: u32,
    /// Bytes of garbage that may gather, at least, before a collection. 0 collects at every allocation.
    pub min_garbage: u32,
    pub dispatcher: Dispatcher,
    /// Bytes of native stack that scripts built ahead of time may nest in. Deeper calls are interpreted.
    pub native_stack: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            budget: 1_000_000,
            budgets_per_outer_call: 1000,
            nesting: if cfg!(target_os = "none") { 3 } else { 16 },
            min_garbage: 128 << 10,
            dispatcher: Dispatcher::Fastest,
            native_stack: if cfg!(target_os = "none") { 2 << 10 } else { 128 << 10 },
        }
    }
}
