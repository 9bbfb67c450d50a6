//! Calls a binding that has been linked.
#![allow(unsafe_code)]

use core::ptr::NonNull;

use super::{Link, Machine, Step};
use crate::fault::{Fail, Reason, Refusal};

/// Runs a binding on the arguments at the first pointer, writing its result at the second.
///
/// The pointers are into the stack, with the sizes that the link gives; `Machine::host` is of the
/// type that the binding was registered for.
pub(crate) type Thunk = unsafe fn(&mut Machine, *mut u8, *mut u8, &Link) -> Result<(), Stopped>;

/// Why a binding gave no result, in one word: a [`Refusal`], or [`TRAPPED`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stopped(NonNull<Reason>);

/// The machine has the cause already.
pub(crate) const TRAPPED: Stopped = Stopped(NonNull::dangling());

impl From<Refusal> for Stopped {
    #[inline(always)]
    fn from(reason: Refusal) -> Self {
        Self(NonNull::from_ref(reason))
    }
}

impl Machine {
    /// False if it trapped.
    ///
    /// # Safety
    /// The import and the registers are those of a `CallHost`.
    #[inline(always)]
    pub(crate) unsafe fn call_binding(&mut self, import: u32, args: *mut u8, dst: *mut u8) -> bool {
        // SAFETY: the import exists and has registers of its sizes (V8); linking gave it a thunk that
        // needs no more. Links do not change while scripts run.
        unsafe {
            let link = &*self.links.as_ptr().add(import as usize);
            let done = link.thunk.get().unwrap_unchecked()(self, args, dst, link);
            done.map_err(|stopped| self.refuse_call(stopped)).is_ok()
        }
    }

    /// [`call_binding`](Self::call_binding) for an import of any effect.
    ///
    /// # Safety
    /// The same, and the registers are in the stack.
    #[inline(always)]
    pub(crate) unsafe fn call_any_binding(
        &mut self,
        import: u32,
        args: *mut u8,
        dst: *mut u8,
    ) -> bool {
        // SAFETY: the caller's promise.
        let call = |machine: &mut Self| unsafe { machine.call_binding(import, args, dst) };
        if CALLER_LENDS_STACK {
            matches!(self.lend_stack((args, self.links.at(import).args), call), Ok(true))
        } else {
            call(self)
        }
    }

    #[cold]
    #[inline(never)]
    fn refuse_call(&mut self, stopped: Stopped) {
        if stopped != TRAPPED {
            // SAFETY: any other was made from a `Refusal`.
            self.fail_call(unsafe { stopped.0.as_ref() }.into());
        }
    }

    /// A fault that is already unwinding through the binding comes first.
    #[cold]
    #[inline(never)]
    pub(crate) fn fail_call(&mut self, fail: Fail) {
        if self.unwind_to == crate::memory::NONE {
            _ = self.raise::<()>(fail);
        }
    }

    /// Runs a binding that may use the VM, with the stack above its arguments free for that.
    #[inline(always)]
    pub(crate) fn lend_stack<T>(
        &mut self,
        (args, bytes): (*mut u8, u16),
        work: impl FnOnce(&mut Self) -> T,
    ) -> Step<T> {
        let (outer_top, entry) = (self.stack_top, self.entry);
        self.stack_top = (self.stack.offset(args) + u32::from(bytes)).next_multiple_of(8);
        let result = work(self);
        self.stack_top = outer_top;
        self.check_return_from_native(entry).map(|()| result)
    }
}

/// Firmware lends the stack around every binding, in one place. Elsewhere each binding that needs it does,
/// so that the others are quicker.
pub(crate) const CALLER_LENDS_STACK: bool = cfg!(target_os = "none");
