//! The host that stands for a C engine, and its calls to C's bindings.

use core::ffi::c_void;

use aego_vm::memory::Table;
use aego_vm::types::{TypeKind, name_id};
use aego_vm::world::Random;
use aego_vm::world::rand::RandomHost;
use aego_vm::{Fail, Runtime, SignalArgs};

use crate::bindings::{AegoBinding, Parsed, Role};
use crate::config::AegoConfig;
use crate::error::{AEGO_MISUSE, AEGO_OK, AegoError, AegoStatus, Outcome};
use crate::value::{AEGO_MAX_PARAMS, AegoText, AegoValue, aego_key};
use crate::vm::{AegoVm, inside};

/// What a binding's callback is given. The arguments and their strings last until it returns.
#[repr(C)]
pub struct AegoCall {
    pub vm: *mut AegoVm,
    /// From the `AegoConfig`.
    pub user: *mut c_void,
    /// From the `AegoBinding`.
    pub data: *const c_void,
    /// As declared, after the receiver's key for a member of a type.
    pub args: *const AegoValue,
    pub arg_count: usize,
    /// The zero value, until `aego_return` sets it.
    pub result: AegoValue,
}

/// A stack of the strings that C is holding. The heap moves, and C wants a NUL after them.
pub(crate) struct Texts {
    bytes: *mut [u8],
    top: usize,
    pub peak: usize,
}

impl Texts {
    pub fn new(bytes: &'static mut [u8]) -> Self {
        Self { bytes, top: 0, peak: 0 }
    }

    /// The copy lasts until the next, unless it is kept. `text` may be an earlier copy.
    fn copy(&mut self, AegoText { data, size }: AegoText, keep: bool) -> Outcome<AegoValue> {
        if size >= self.bytes.len() - self.top {
            return Err(Fail::full("text").into());
        }
        // SAFETY: it fits, with its NUL.
        let start = unsafe {
            let start = self.bytes.cast::<u8>().add(self.top);
            start.copy_from(data.cast(), size);
            start.add(size).write(0);
            start
        };
        self.peak = self.peak.max(self.top + size + 1);
        self.top += if keep { size + 1 } else { 0 };
        Ok(AegoValue::of_text(AegoText { data: start.cast(), size }))
    }

    /// The value of that kind at the start of `bytes`.
    pub fn read(
        &mut self,
        vm: &Runtime<Engine>,
        (kind, bytes): (TypeKind, &[u8]),
        keep: bool,
    ) -> Outcome<AegoValue> {
        match kind {
            TypeKind::String => self.copy(vm.text(bytes).unwrap_or_default().into(), keep),
            _ => Ok(AegoValue::load(kind, bytes)),
        }
    }

    pub fn lend(&mut self, text: &str) -> Outcome<AegoValue> {
        self.copy(text.into(), false)
    }
}

pub(crate) struct Engine {
    pub owner: *mut AegoVm,
    pub config: AegoConfig,
    pub bindings: &'static [AegoBinding],
    /// One for each of the bindings.
    pub parsed: Table<'static, Parsed>,
    pub texts: Texts,
    pub random: Random,
}

impl Engine {
    /// The line with that role and name, in the scope `owner` if that is given.
    pub fn find(&self, role: Role, owner: Option<&str>, name: &str) -> Outcome<(u32, Parsed)> {
        let (owner_id, id) = (owner.map(name_id), name_id(name));
        let (what, named): (_, &dyn Fn(&Parsed) -> bool) = match role {
            Role::Type => ("type", &|line| line.owner == id),
            Role::Signal => ("signal", &|line| line.name == id && Some(line.owner) == owner_id),
            Role::Handler => ("handler", &|line| line.name == id),
        };
        let mut lines = (0..).zip(self.parsed.iter().copied());
        let found = lines.find(|(_, line)| line.role == role as u16 && named(line));
        found.ok_or_else(|| AegoError::not_found(what, name))
    }

    fn request(&self, data: *const c_void, args: &[AegoValue], result: TypeKind) -> AegoCall {
        let (vm, user, result) = (self.owner, self.config.user, AegoValue::zero(result));
        AegoCall { vm, user, data, args: args.as_ptr(), arg_count: args.len(), result }
    }

    /// Asks the callback of a `component` or `signal` line about a key. It cannot use the VM. Without a
    /// callback, every key but nil will do.
    pub fn ask(&mut self, index: usize, key: u64) -> Outcome<bool> {
        let AegoBinding { callback: Some(callback), data, .. } = self.bindings[index] else {
            return Ok(key != 0);
        };
        let (args, mut answer) = ([aego_key(key)], [0; 4]);
        let mut call = self.request(data, &args, TypeKind::Bool);
        // SAFETY: see the crate's note. The engine lies inside its owner.
        unsafe { (*self.owner).outcome_of(callback(&mut call)) }?;
        call.result.store(TypeKind::Bool, &mut answer).map(|_| answer[0] != 0)
    }

    /// Runs the callback of the line at `index`.
    pub fn run(
        &mut self,
        vm: &mut Runtime<Self>,
        index: usize,
        args: SignalArgs,
        result: &mut [u8],
    ) -> Result<(), Fail> {
        let top = self.texts.top;
        let outcome = self.call(vm, index, args, result);
        self.texts.top = top;
        outcome.map_err(AegoError::to_fail)
    }

    fn call(
        &mut self,
        vm: &mut Runtime<Self>,
        index: usize,
        args: SignalArgs,
        result: &mut [u8],
    ) -> Outcome {
        // An imported snapshot can name any handler.
        let line = self.bindings.get(index).zip(self.parsed.get(index));
        let Some((&AegoBinding { callback: Some(callback), data, .. }, line)) = line else {
            return Err(AegoError::not_found("such", "handler"));
        };
        let kinds = line.kinds;
        let mut values = heapless::Vec::<_, AEGO_MAX_PARAMS>::new();
        for (at, kind) in kinds.params() {
            let bytes = vm.arg_bytes(args).get(at..).unwrap_or_default();
            _ = values.push(self.texts.read(vm, (kind, bytes), true)?);
        }
        let mut call = self.request(data, &values, kinds.result());
        // SAFETY: see the crate's note.
        AegoVm::call_out(self, vm, || unsafe { callback(&mut call) })?;
        if let Some(text) = call.result.store(kinds.result(), result)? {
            result[..8].copy_from_slice(&vm.new_text(text)?.to_bytes());
        }
        Ok(())
    }
}

/// Sets a binding's result, copying a string at once: `return aego_return(call, aego_int(3));`
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_return(call: *mut AegoCall, value: AegoValue) -> AegoStatus {
    let Some(call) = (unsafe { call.as_mut() }) else { return AEGO_MISUSE };
    call.result = value;
    let Some(text) = value.text() else { return AEGO_OK };
    unsafe {
        inside(call.vm, |engine, _| {
            let text = AegoText::from(text.to_str()?);
            engine.texts.copy(text, true).map(|copy| call.result = copy)
        })
    }
}

impl RandomHost for Engine {
    fn random(&mut self) -> &mut Random {
        &mut self.random
    }
}
