//! Scripts and their instances.

use core::ffi::c_char;

use aego_vm::{Instance, NodeRef, Runtime, ScriptId, State};

use crate::engine::Engine;
use crate::error::{AegoError, AegoStatus, Outcome};
use crate::guard::{AegoVm, inside};
use crate::pointers::{give, text};
use crate::value::AegoText;

/// A node of the engine's, by a key that it chooses and never uses again. 0 is nil.
pub type AegoNode = u64;
/// An instance of a script, and the key of a `ScriptRef` to it. It never names another. 0 is none.
pub type AegoInstance = u64;
/// A script, by its place in the bundle from 0. A reload makes it stale.
pub type AegoScript = u32;

#[repr(u32)]
pub enum AegoInstanceState {
    AegoRunning,
    AegoDisabled,
    AegoFaulted,
    AegoRemoved,
}

pub(crate) fn known(vm: &Runtime<Engine>, script: AegoScript) -> Outcome<ScriptId> {
    vm.scripts().nth(script as usize).ok_or_else(|| AegoError::not_found("such", "script"))
}

unsafe fn change(vm: *mut AegoVm, work: impl FnOnce(&mut Runtime<Engine>)) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            work(vm);
            Ok(())
        })
    }
}

/// The script of that full name, such as `game.enemy.Patrol`, or else the only one of that short name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_find_script(
    vm: *mut AegoVm,
    name: *const c_char,
    script: *mut AegoScript,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let name = text(name)?;
            give(script, vm.script(name).ok_or_else(|| AegoError::not_found("script", name))?.0)
        })
    }
}

/// A script's full name, which points into the bundle. `AEGO_NOT_FOUND` past the last script.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_script_name(
    vm: *mut AegoVm,
    script: AegoScript,
    name: *mut AegoText,
) -> AegoStatus {
    unsafe { inside(vm, |_, vm| give(name, vm.script_name(known(vm, script)?).into())) }
}

/// Gives `node` an instance with default fields. Its `Ready` runs before the next pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_attach(
    vm: *mut AegoVm,
    node: AegoNode,
    script: AegoScript,
    instance: *mut AegoInstance,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            give(instance, 0)?;
            if node == 0 {
                return Err(AegoError::misuse("the node is nil"));
            }
            give(instance, vm.attach(NodeRef(node), known(vm, script)?)?.0)
        })
    }
}

/// A node's instance of a script, running or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_find_instance(
    vm: *mut AegoVm,
    node: AegoNode,
    script: AegoScript,
    instance: *mut AegoInstance,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let found = vm.instance(NodeRef(node), ScriptId(script));
            give(instance, found.ok_or_else(|| AegoError::not_found("such", "instance"))?.0)
        })
    }
}

/// Inside a binding, the instance whose method called it, and that one's node. Otherwise both are 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_caller(
    vm: *mut AegoVm,
    instance: *mut AegoInstance,
    node: *mut AegoNode,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let caller = vm.caller().unwrap_or(Instance(0));
            give(instance, caller.0)?;
            give(node, vm.whereabouts(caller).map_or(0, |(node, _)| node.0))
        })
    }
}

/// Stops an instance at once and frees it once no script is running. Nothing, if it is gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_remove(vm: *mut AegoVm, instance: AegoInstance) -> AegoStatus {
    unsafe { change(vm, |vm| vm.remove(Instance(instance))) }
}

/// Removes every instance of a node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_remove_node(vm: *mut AegoVm, node: AegoNode) -> AegoStatus {
    unsafe { change(vm, |vm| vm.remove_node(NodeRef(node))) }
}

/// Disabling ends an instance's coroutines and connections, and keeps its fields. Enabling makes a
/// disabled or faulted one run again, without another `Ready`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_set_enabled(
    vm: *mut AegoVm,
    instance: AegoInstance,
    enabled: bool,
) -> AegoStatus {
    unsafe { change(vm, |vm| vm.set_enabled(Instance(instance), enabled)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_instance_state(
    vm: *mut AegoVm,
    instance: AegoInstance,
    state: *mut AegoInstanceState,
) -> AegoStatus {
    let of = |state| match state {
        State::Running => AegoInstanceState::AegoRunning,
        State::Disabled => AegoInstanceState::AegoDisabled,
        State::Faulted => AegoInstanceState::AegoFaulted,
        State::Removed => AegoInstanceState::AegoRemoved,
    };
    unsafe { inside(vm, |_, vm| give(state, of(vm.state(Instance(instance))))) }
}
