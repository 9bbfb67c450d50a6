//! Runs scripts that were translated to Rust ahead of time. `docs/native.md` explains how.
//!
//! A host needs only [`Native`] and [`Vm::use_native`]. The rest is for generated code.
#![allow(unsafe_code)]

mod calls;
mod values;

use crate::bundle::{Bundle, BundleError};
use crate::isa::NATIVE_STRETCH;
use crate::machine::Machine;
use crate::{Dispatcher, Vm};

/// What generated code calls. It changes with the translator, so it is no public interface.
#[doc(hidden)]
pub mod generated {
    pub use super::calls::*;
    pub use super::values::*;
    pub use super::{Function, Native};
    pub use crate::interp::compiled::{Done, direct, framed, inlined, local};
    pub use crate::machine::Machine;
}

/// Takes the frame, the instance's fields, the depth and budget that are left, and the offset in the
/// code to go on from. Gives the budget, which is negative after a trap.
pub(crate) type EntryPoint = unsafe fn(&mut Machine, *mut u8, *mut u8, isize, i64, u32) -> i64;

/// One of the bundle's functions.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Function {
    /// `None` if it is left to the interpreter.
    pub entry: Option<EntryPoint>,
    /// The offset of the end of its code.
    pub end: u32,
}

/// A bundle together with its translation: the `NATIVE` of a file from `aego build --emit rust`.
pub struct Native {
    bytes: &'static [u8],
    pub(crate) functions: &'static [Function],
    /// For every `NATIVE_STRETCH` bytes of code, the function in which they begin.
    stretches: &'static [u32],
}

impl Native {
    /// # Safety
    /// The translator made the tables from these bytes.
    #[doc(hidden)]
    pub const unsafe fn new(
        bytes: &'static [u8],
        functions: &'static [Function],
        stretches: &'static [u32],
    ) -> Self {
        Self { bytes, functions, stretches }
    }

    pub const fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The bundle that was translated.
    ///
    /// # Errors
    /// If another version of the compiler translated it.
    pub fn bundle(&self) -> Result<Bundle<'static>, BundleError> {
        Bundle::parse(self.bytes)
    }

    /// A checksum can be forged, and generated code is unchecked, so the bytes decide. They begin with
    /// the checksum, so another bundle is told apart at once.
    fn translates(&self, bundle: &Bundle<'_>) -> bool {
        core::ptr::eq(self.bytes, bundle.bytes()) || self.bytes == bundle.bytes()
    }

    /// The function whose code holds that offset.
    #[inline(always)]
    pub(crate) fn function_at(&self, offset: u32) -> &Function {
        let mut index = self.stretches[(offset / NATIVE_STRETCH) as usize] as usize;
        while self.functions[index].end <= offset {
            index += 1;
        }
        &self.functions[index]
    }
}

impl core::fmt::Debug for Native {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Native({} functions)", self.functions.len())
    }
}

/// Equal when they translate the same bundle.
impl PartialEq for Native {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for Native {}

/// The machine's share.
#[derive(Default)]
pub(crate) struct State {
    offered: Option<&'static Native>,
    /// `offered`, while it is the translation of the bundle that runs.
    pub running: Option<&'static Native>,
    /// Native code calls native code only while the native stack is above this address.
    pub stack_floor: usize,
    /// While a trap returns through native calls, how many call records lie above the missing ones.
    pub unwound: u32,
}

impl State {
    /// For whenever the bundle or the settings change.
    pub fn choose(&mut self, bundle: &Bundle<'_>, dispatcher: Dispatcher) {
        self.running = self
            .offered
            .filter(|native| dispatcher == Dispatcher::Fastest && native.translates(bundle));
    }
}

impl<H> Vm<'_, H> {
    /// Runs `native` in place of the interpreter whenever its bundle is the one loaded, now or after a
    /// reload. Gives [`is_native`](Self::is_native).
    #[must_use = "false means that the scripts run interpreted"]
    pub fn use_native(&mut self, native: &'static Native) -> bool {
        self.machine.native.offered = Some(native);
        self.machine.configure(self.machine.settings);
        self.is_native()
    }

    /// False if the loaded bundle is not the one that was translated, or the settings choose a dispatcher
    /// other than the fastest.
    pub fn is_native(&self) -> bool {
        self.machine.native.running.is_some()
    }
}
