//! What the VM tells the engine: log lines, faults and signals.

use core::fmt::Write;

use aego_vm::world::{Level, LogHost};
use aego_vm::{Fault, Frame, Host, ReloadWarning, Runtime, SignalArgs};

use crate::engine::Engine;
use crate::error::{AEGO_MISUSE, AegoError, AegoStatus};
use crate::guard::{Access, AegoVm, guarded};
use crate::instances::{AegoInstance, AegoNode};
use crate::pointers::{give, given};
use crate::value::AegoText;

#[repr(u32)]
#[derive(Clone, Copy)]
pub enum AegoLevel {
    AegoLogDebug,
    AegoLogInfo,
    AegoLogWarn,
    AegoLogError,
}

/// It and its texts last until the callback returns.
#[repr(C)]
pub struct AegoFault {
    /// Such as 6005, for AES6005.
    pub code: AegoStatus,
    pub message: AegoText,
    /// The instance that stops, its node and its script's full name; or 0, 0 and empty.
    pub instance: AegoInstance,
    pub node: AegoNode,
    pub script: AegoText,
    pub vm: *mut AegoVm,
}

/// One call on a script's stack.
#[repr(C)]
pub struct AegoFrame {
    /// Without its package; empty for a package function.
    pub script: AegoText,
    pub function: AegoText,
    pub file: AegoText,
    /// 0 in a stripped bundle.
    pub line: u32,
}

impl LogHost for Engine {
    fn log(&mut self, level: Level, message: &str) {
        let level = match level {
            Level::Debug => AegoLevel::AegoLogDebug,
            Level::Info => AegoLevel::AegoLogInfo,
            Level::Warn => AegoLevel::AegoLogWarn,
            Level::Error => AegoLevel::AegoLogError,
        };
        if let Some(log) = self.config.log {
            // SAFETY: see the crate's note.
            unsafe { log(self.config.user, level, message.into()) };
        }
    }
}

impl Host for Engine {
    fn fault(&mut self, fault: &Fault<'_>) {
        let Some(callback) = self.config.fault else { return };
        let access = Access::Fault(core::ptr::from_ref(fault).cast());
        let fault = AegoFault {
            code: fault.code() as AegoStatus,
            message: fault.message().into(),
            instance: fault.instance().map_or(0, |instance| instance.0),
            node: fault.node().0,
            script: fault.script().into(),
            vm: self.owner,
        };
        // SAFETY: see the crate's note.
        self.guard.granting(access, || unsafe { callback(self.config.user, &fault) });
    }

    /// No script waits for a handler's outcome, so its failure is logged.
    fn signal(&mut self, vm: &mut Runtime<Self>, handler: u32, args: SignalArgs) {
        if let Err(fail) = self.handle(vm, handler, args) {
            self.log(Level::Error, fail.message());
        }
    }

    fn reload_warning(&mut self, warning: ReloadWarning<'_>) {
        let mut text = heapless::String::<320>::new();
        _ = write!(text, "{warning}");
        self.log(Level::Warn, &text);
    }
}

/// The call at `depth` on a fault's stack, from 0 for the innermost. `AEGO_NOT_FOUND` past the last.
/// Only inside the fault callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_fault_frame(
    fault: *const AegoFault,
    depth: usize,
    frame: *mut AegoFrame,
) -> AegoStatus {
    let Ok(&AegoFault { vm, .. }) = (unsafe { given(fault) }) else { return AEGO_MISUSE };
    unsafe {
        guarded(vm, |_, access| {
            let Access::Fault(fault) = access else {
                return Err(AegoError::misuse("a fault's stack lasts only for its callback"));
            };
            let found = (*fault).stack().nth(depth);
            let Frame { script, function, file, line } =
                found.ok_or_else(|| AegoError::not_found("such", "frame"))?;
            let (script, function, file) = (script.into(), function.into(), file.into());
            give(frame, AegoFrame { script, function, file, line })
        })
    }
}
