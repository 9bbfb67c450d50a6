//! Scripts that were built into the library ahead of time.

use core::ffi::c_void;

use crate::error::{AEGO_NOT_FOUND, AegoStatus, report};
use crate::guard::{AegoVm, outside};
use crate::pointers::give;

/// cbindgen:ignore
#[cfg(feature = "native")]
mod scripts {
    use aego_vm::world::{Level, LogHost};

    use crate::engine::Engine;
    use crate::guard::Machine;

    include!(env!(
        "AEGO_NATIVE",
        "set AEGO_NATIVE to the absolute path of a file from `aego build --emit rust`"
    ));

    pub const BUNDLE: Option<&[u8]> = Some(NATIVE.bytes());

    pub fn offer(engine: &mut Engine, vm: &mut Machine) {
        if !vm.use_native(&NATIVE) {
            engine.log(
                Level::Warn,
                "this is not the bundle that was built in, so it runs interpreted",
            );
        }
    }

    pub fn are_running(vm: &Machine) -> bool {
        vm.is_native()
    }
}

/// cbindgen:ignore
#[cfg(not(feature = "native"))]
mod scripts {
    use crate::engine::Engine;
    use crate::guard::Machine;

    pub const BUNDLE: Option<&[u8]> = None;

    pub fn offer(_: &mut Engine, _: &mut Machine) {}

    pub fn are_running(_: &Machine) -> bool {
        false
    }
}

pub(crate) use scripts::offer;

/// The bundle that was built in with its native code, for `aego_load`. `AEGO_NOT_FOUND` in a library
/// without the feature `native`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_native_bundle(
    bundle: *mut *const c_void,
    bundle_size: *mut usize,
) -> AegoStatus {
    let Some(bytes) = scripts::BUNDLE else { return AEGO_NOT_FOUND };
    unsafe {
        let given = give(bundle, bytes.as_ptr().cast()).and(give(bundle_size, bytes.len()));
        report(given, core::ptr::null_mut())
    }
}

/// Whether scripts run as native code: only while the loaded bundle equals the one that was built in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_is_native(vm: *mut AegoVm, native: *mut bool) -> AegoStatus {
    unsafe { outside(vm, |_, vm| give(native, scripts::are_running(vm))) }
}
