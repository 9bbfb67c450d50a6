//! The guard that every function goes through: whether the VM is there, and what may be used just now.

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::ops::Range;

use aego_vm::{Code, Fault, Runtime, StateVisitor, Vm};

use crate::engine::{Engine, Lent};
use crate::error::*;
use crate::pointers::{given, overlap, text};

pub(crate) type Machine = Vm<'static, Engine>;

/// What a function may use just now. A pointer is valid for as long as it stands here.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Everything,
    /// A callback of that sort is running, and this is what the VM lent it.
    Binding(*mut Lent<'static>),
    Fault(*const Fault<'static>),
    State(*mut StateVisitor<'static>),
    /// A function is running, so a callback that cannot use the VM is asking.
    Nothing,
}

/// A loaded bundle with all its state. It lies in the memory that was lent, which must not move.
pub struct AegoVm {
    pub(crate) guard: Guard,
    pub(crate) engine: UnsafeCell<Engine>,
    pub(crate) vm: UnsafeCell<MaybeUninit<Machine>>,
}

/// The part of a VM that is shared while scripts run.
pub(crate) struct Guard {
    /// The VM's address, until it ends.
    address: Cell<usize>,
    access: Cell<Access>,
    error: Cell<AegoError>,
    /// The lent bytes that it uses.
    memory: Range<usize>,
}

impl Guard {
    /// Of a VM that has not begun.
    pub fn new(memory: Range<usize>) -> Self {
        let (access, error) = (Cell::new(Access::Everything), Cell::new(AegoError::NONE));
        Self { address: Cell::new(0), access, error, memory }
    }

    pub fn begin(&self, vm: *const AegoVm) {
        self.address.set(vm.addr());
    }

    pub fn end(&self) {
        self.address.set(0);
    }

    /// Runs a callback, which has that access meanwhile.
    #[inline(always)]
    pub fn granting<T>(&self, access: Access, callback: impl FnOnce() -> T) -> T {
        let outer = self.access.replace(access);
        let result = callback();
        self.access.set(outer);
        result
    }

    /// The error of a callback's status. Its message is that of the last error, if that has this status.
    #[cold]
    pub fn failure(&self, status: AegoStatus) -> AegoError {
        match self.error.get().status == status {
            true => self.error.replace(AegoError::NONE),
            false => AegoError::new(status, &["the binding failed"]),
        }
    }

    pub fn require_apart(&self, what: &str, bytes: &Range<usize>) -> Outcome {
        match overlap(&self.memory, bytes) {
            true => Err(AegoError::new(AEGO_MISUSE, &[what, " overlaps the VM's memory"])),
            false => Ok(()),
        }
    }
}

#[inline(always)]
unsafe fn live<'a>(vm: *const AegoVm) -> Option<&'a AegoVm> {
    unsafe { given(vm) }.ok().filter(|found| found.guard.address.get() == vm.addr())
}

#[inline(always)]
pub(crate) unsafe fn guarded(
    vm: *mut AegoVm,
    work: impl FnOnce(&AegoVm, Access) -> Outcome,
) -> AegoStatus {
    let Some(owner) = (unsafe { live(vm) }) else { return AEGO_MISUSE };
    let access = owner.guard.access.get();
    owner.guard.granting(Access::Nothing, || match work(owner, access) {
        Ok(()) => AEGO_OK,
        Err(error) => {
            owner.guard.error.set(error);
            error.status
        }
    })
}

#[cold]
fn busy(why: &str) -> AegoError {
    AegoError::new(AEGO_BUSY, &[why])
}

const NOT_HERE: &str = "this function cannot be used inside this callback";

/// The body of a function that no callback may use.
pub(crate) unsafe fn outside(
    vm: *mut AegoVm,
    work: impl FnOnce(&mut Engine, &mut Machine) -> Outcome,
) -> AegoStatus {
    // SAFETY: nothing else is using them, and `aego_load` filled them.
    unsafe {
        guarded(vm, |owner, access| match access {
            Access::Everything => {
                work(&mut *owner.engine.get(), (*owner.vm.get()).assume_init_mut())
            }
            _ => Err(busy(NOT_HERE)),
        })
    }
}

/// What the running binding was lent. Nothing keeps the slice that it has returned alive, so after that
/// it must not cause a collection.
#[inline(always)]
pub(crate) unsafe fn lent<'a>(access: Access) -> Outcome<&'a mut Lent<'static>> {
    let Access::Binding(lent) = access else { return Err(busy(NOT_HERE)) };
    // SAFETY: `Engine::call` is waiting, and `guarded` lets one function at a time have this access.
    let lent = unsafe { &mut *lent };
    match lent.slice {
        None => Ok(lent),
        Some(_) => Err(busy("a binding cannot use the VM after aego_return_slice")),
    }
}

/// The body of a function that bindings may use too.
#[inline(always)]
pub(crate) unsafe fn inside(
    vm: *mut AegoVm,
    work: impl FnOnce(&mut Engine, &mut Runtime<Engine>) -> Outcome,
) -> AegoStatus {
    // SAFETY: as in `outside` and `lent`.
    unsafe {
        guarded(vm, |owner, access| {
            let (engine, vm) = match access {
                Access::Everything => {
                    (&mut *owner.engine.get(), &mut **(*owner.vm.get()).assume_init_mut())
                }
                _ => lent(access).map(|lent| (&mut *lent.engine, &mut *lent.vm))?,
            };
            work(engine, vm)
        })
    }
}

/// The message of the last function that failed on this VM. Never null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_error(vm: *const AegoVm) -> *const c_char {
    match unsafe { live(vm) } {
        Some(owner) => {
            let message = core::mem::offset_of!(AegoError, message);
            owner.guard.error.as_ptr().cast::<c_char>().wrapping_add(message)
        }
        None => c"the VM is null, moved or unloaded, or its bundle was overwritten".as_ptr(),
    }
}

/// For a binding to return: the fault AES6010, with this message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fail(vm: *mut AegoVm, message: *const c_char) -> AegoStatus {
    unsafe { guarded(vm, |_, _| Err(AegoError::new(Code::HostFailure as _, &[text(message)?]))) }
}

/// For a binding to return: the fault AES6004, for a key that is nil or names something that is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fail_dead(vm: *mut AegoVm, message: *const c_char) -> AegoStatus {
    unsafe { guarded(vm, |_, _| Err(AegoError::new(Code::DeadReference as _, &[text(message)?]))) }
}
