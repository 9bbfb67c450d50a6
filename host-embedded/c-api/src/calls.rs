//! Calls from C to scripts.

use core::ffi::c_char;

use aego_vm::bind::Shape;
use aego_vm::bundle::{Effect, Function};
use aego_vm::types::TypeKind;
use aego_vm::{Code, Instance, Method, Runtime};

use crate::declaration::Signature;
use crate::engine::Engine;
use crate::error::{AegoError, AegoStatus, Outcome};
use crate::guard::{AegoVm, inside};
use crate::instances::{AegoInstance, AegoScript, known};
use crate::pointers::{array, changed, check, give, given, text};
use crate::value::{AegoKinds, AegoValue, Strings, Words};

/// A method or package function, found once and called many times. After a reload it is refused.
#[repr(C)]
pub struct AegoMethod {
    function: u32,
    bundle: u32,
    signature: u32,
    kinds: AegoKinds,
}

unsafe fn find(
    vm: *mut AegoVm,
    signature: *const c_char,
    method: *mut AegoMethod,
    named: impl FnOnce(&Runtime<Engine>, &str) -> Outcome<Option<Method>>,
) -> AegoStatus {
    let find = |engine: &mut Engine, vm: &mut Runtime<Engine>| {
        let wanted = Signature::parse(None, unsafe { text(signature) }?, engine.bindings)?;
        let wanted = wanted.without_slices()?;
        let (name, signature) = (wanted.name, wanted.shape().signature);
        let Method { function, bundle } =
            named(vm, name)?.ok_or_else(|| AegoError::not_found("function", name))?;
        if vm.bundle().get::<Function>(function).signature != signature {
            let message = [name, " has other parameters or another result"];
            return Err(AegoError::new(Code::Unresolved as _, &message));
        }
        unsafe { give(method, AegoMethod { function, bundle, signature, kinds: wanted.kinds() }) }
    };
    unsafe { inside(vm, find) }
}

/// A method that is not a coroutine, by its signature: `Hit(damage int) bool`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_find_method(
    vm: *mut AegoVm,
    script: AegoScript,
    signature: *const c_char,
    method: *mut AegoMethod,
) -> AegoStatus {
    unsafe { find(vm, signature, method, |vm, name| Ok(vm.method(known(vm, script)?, name))) }
}

/// A function of the package with that path, such as `game/rules`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_find_function(
    vm: *mut AegoVm,
    package: *const c_char,
    signature: *const c_char,
    method: *mut AegoMethod,
) -> AegoStatus {
    unsafe { find(vm, signature, method, |vm, name| Ok(vm.function(text(package)?, name))) }
}

/// Calls a method of `instance`, or a package function with 0, on a budget of its own. A fault goes to
/// the fault callback, stops the instance, and is the status too. `result` may be null; a string there
/// lasts until the next call on this VM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_call(
    vm: *mut AegoVm,
    instance: AegoInstance,
    method: *const AegoMethod,
    args: *const AegoValue,
    arg_count: usize,
    result: *mut AegoValue,
) -> AegoStatus {
    let call = |engine: &mut Engine, vm: &mut Runtime<Engine>| {
        let &AegoMethod { function, bundle, signature, ref kinds } = unsafe { given(method) }?;
        if !result.is_null() {
            check(result)?;
        }
        let mut words = Words::new();
        let mut strings = Strings::new();
        kinds.lay_out(unsafe { array(args, arg_count) }?, &mut words, &mut strings)?;
        let (laid, kind) = (words.as_flattened(), kinds.result());
        let (args, result_size) = (laid.len() as u16, kind.size() as u8);
        let shape = Shape { signature, args, result: result_size, effect: Effect::Vm };
        let target = (Method { function, bundle }, shape);
        let instance = (instance != 0).then_some(Instance(instance));
        let returned = vm.call_dynamic(engine, instance, target, (laid, &strings))?;
        if result.is_null() {
            return Ok(());
        }
        let place = unsafe { changed(result.cast()) }?;
        if kind != TypeKind::String {
            AegoValue::load(kind, returned, place);
            return Ok(());
        }
        let value = returned.first_chunk::<8>().copied().unwrap_or_default();
        engine.texts.read(vm, (kind, &value), false, place)
    };
    unsafe { inside(vm, call) }
}
