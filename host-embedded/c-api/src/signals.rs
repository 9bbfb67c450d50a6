//! Signals in both directions, and awaitable handles.

use core::ffi::c_char;

use aego_vm::{Connection, Instance, Runtime};

use crate::bindings::Role;
use crate::engine::Engine;
use crate::error::AegoStatus;
use crate::guard::{AegoVm, inside};
use crate::instances::AegoInstance;
use crate::pointers::{array, give, text};
use crate::value::{AegoValue, Strings, Words};

/// The key of a script's `Connection`.
pub type AegoConnection = u64;

/// Runs the handlers of a `signal` of the component or handle type `owner`, for the one with that key.
/// A component's key is its node's. The handlers' faults go to the fault callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_emit(
    vm: *mut AegoVm,
    owner: *const c_char,
    signal: *const c_char,
    key: u64,
    args: *const AegoValue,
    arg_count: usize,
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            let (owner, signal) = (text(owner)?, text(signal)?);
            let (_, line) = engine.find(Role::Signal, Some(owner), signal)?;
            let mut words = Words::new();
            line.kinds.lay_out(array(args, arg_count)?, &mut words, &mut Strings::new())?;
            Ok(vm.emit_dynamic(engine, (owner, signal), key, words.as_flattened())?)
        })
    }
}

unsafe fn with_type(
    vm: *mut AegoVm,
    owner: *const c_char,
    work: impl FnOnce(&mut Runtime<Engine>, u32),
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            engine.find(Role::Type, None, text(owner)?).map(|(_, line)| work(vm, line.owner))
        })
    }
}

/// Ends the connections to all signals of a component that is gone, or a handle that has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_end_signals(
    vm: *mut AegoVm,
    owner: *const c_char,
    key: u64,
) -> AegoStatus {
    unsafe { with_type(vm, owner, |vm, owner| vm.end_signals_by_id(owner, key)) }
}

/// Resumes, in the next frame, the coroutines that wait for a handle. Its `await` must give true by now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_complete(
    vm: *mut AegoVm,
    owner: *const c_char,
    key: u64,
) -> AegoStatus {
    unsafe { with_type(vm, owner, |vm, owner| vm.complete_by_id(owner, key)) }
}

/// Connects a script's signal to the `handler` of that name among the bindings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_connect(
    vm: *mut AegoVm,
    source: AegoInstance,
    signal: *const c_char,
    handler: *const c_char,
    connection: *mut AegoConnection,
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            give(connection, 0)?;
            let (index, line) = engine.find(Role::Handler, None, text(handler)?)?;
            let made =
                vm.connect_by_signature(Instance(source), text(signal)?, line.signature, index)?;
            give(connection, made.0)
        })
    }
}

/// Nothing, if it has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_disconnect(
    vm: *mut AegoVm,
    connection: AegoConnection,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            vm.disconnect(Connection(connection));
            Ok(())
        })
    }
}
