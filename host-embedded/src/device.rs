//! A ready-made host.

use core::borrow::BorrowMut;

use aego_vm::world::{Level, LogHost, World, WorldHost};
use aego_vm::{Fail, Fault, Host, LiveState, NodeRef, Runtime, StateVisitor};

use crate::Console;

/// A host that reports to a [`Console`]. Its bindings work on `state`, such as the peripherals.
///
/// If `state` is a [`World`], or lends one, the device can bind the whole standard library.
pub struct Device<C, S = ()> {
    pub console: C,
    pub state: S,
    /// How many faults there have been.
    pub faults: u32,
}

impl<C, S> Device<C, S> {
    pub const fn new(console: C, state: S) -> Self {
        Self { console, state, faults: 0 }
    }
}

impl<C: Console, S> Host for Device<C, S> {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.faults = self.faults.saturating_add(1);
        self.console.fault(fault);
    }
}

impl<C: Console, S> LogHost for Device<C, S> {
    fn log(&mut self, level: Level, message: &str) {
        self.console.line(level, &[message]);
    }
}

impl<'m, C: Console, S: BorrowMut<World<'m>>> WorldHost<'m> for Device<C, S> {
    fn world(&mut self) -> &mut World<'m> {
        self.state.borrow_mut()
    }
}

impl<C, S: LiveState> LiveState for Device<C, S> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        self.state.visit(state);
    }

    fn layout(&self) -> u64 {
        self.state.layout()
    }

    fn is_sound(&self, bundle: &aego_vm::bundle::Bundle<'_>) -> bool {
        self.state.is_sound(bundle)
    }
}

/// For a device with no scene: gives each script one instance, on the nodes 1, 2 and so on.
pub fn attach_every_script<H>(vm: &mut Runtime<H>) -> Result<(), Fail> {
    vm.scripts()
        .try_for_each(|script| vm.attach(NodeRef(u64::from(script.0) + 1), script).map(drop))
}
