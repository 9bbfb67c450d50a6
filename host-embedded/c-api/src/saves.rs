//! Saved games, instance by instance. The scene graph and the files are the engine's.

use core::ffi::c_void;

use aego_vm::world::save::{InstanceSave, ON_LOAD, ON_SAVE};
use aego_vm::{Code, Fail, Instance, NodeRef};

use crate::error::{AEGO_BAD_STATE, AegoError, AegoStatus, Outcome};
use crate::guard::{AegoVm, inside, outside};
use crate::instances::{AegoInstance, AegoNode, AegoScript};
use crate::pointers::{array, buffer, give};
use crate::vm::run_ready;

/// Turns the node that a field holds into the key that it has in saves, or back. It may give 0, is not
/// asked about 0, and cannot use the VM. Null leaves keys as they are.
pub type AegoNodeMap = Option<unsafe extern "C" fn(user: *mut c_void, node: AegoNode) -> AegoNode>;

unsafe fn mapper(map: AegoNodeMap, user: *mut c_void) -> impl FnMut(NodeRef) -> NodeRef {
    move |node| map.map_or(node, |map| NodeRef(unsafe { map(user, node.0) }))
}

fn parse(bytes: &[u8]) -> Outcome<InstanceSave<'_>> {
    InstanceSave::parse(bytes).map_err(|why| AegoError::new(AEGO_BAD_STATE, &["the save ", why]))
}

/// Runs an instance's `OnSave`, if it has one and is running. A fault goes to the fault callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_on_save(vm: *mut AegoVm, instance: AegoInstance) -> AegoStatus {
    unsafe { inside(vm, |engine, vm| Ok(vm.send_to(engine, Instance(instance), &ON_SAVE, ())?)) }
}

/// Writes an instance's `@persist` fields, and sets `size` to the bytes that they take. If those pass
/// `capacity`, which may be 0, the status is 6011 and `size` is set all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_save_fields(
    vm: *mut AegoVm,
    instance: AegoInstance,
    map: AegoNodeMap,
    bytes: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            give(size, 0)?;
            let (map, out) =
                (&mut mapper(map, engine.config.user), buffer(bytes.cast(), capacity)?);
            let needed = InstanceSave::write(vm, Instance(instance), map, out)?;
            give(size, needed)?;
            if needed > capacity {
                let fail = Fail::coded(Code::Exhausted, "the buffer is too small: the save takes ");
                return Err(fail.int(needed as i64).text(" bytes").into());
            }
            Ok(())
        })
    }
}

/// The script to attach for a save: the one that has the saved name, or has it as `@former`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_saved_script(
    vm: *mut AegoVm,
    bytes: *const c_void,
    size: usize,
    script: *mut AegoScript,
) -> AegoStatus {
    unsafe {
        inside(vm, |_, vm| {
            let save = parse(array(bytes.cast(), size)?)?;
            let gone = || AegoError::not_found("script", save.script_name());
            give(script, save.script(vm).ok_or_else(gone)?.0)
        })
    }
}

/// Sets an instance's `@persist` fields from a save of this code or of earlier code. Those that the save
/// lacks keep their values. On failure nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_load_fields(
    vm: *mut AegoVm,
    instance: AegoInstance,
    map: AegoNodeMap,
    bytes: *const c_void,
    size: usize,
) -> AegoStatus {
    unsafe {
        inside(vm, |engine, vm| {
            let save = parse(array(bytes.cast(), size)?)?;
            Ok(save.apply(vm, Instance(instance), &mut mapper(map, engine.config.user))?)
        })
    }
}

/// Runs every `Ready` that is due, so load the fields of all instances first. Then runs this instance's
/// `OnLoad`, if it has one and is running. A fault goes to the fault callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_on_load(vm: *mut AegoVm, instance: AegoInstance) -> AegoStatus {
    unsafe {
        outside(vm, |engine, vm| {
            run_ready(engine, vm);
            Ok(vm.send_to(engine, Instance(instance), &ON_LOAD, ())?)
        })
    }
}
