//! The host that stands for a C engine, and its calls to C's bindings.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use aego_vm::bind::Value;
use aego_vm::memory::Table;
use aego_vm::types::{TypeKind, argument_size, name_id};
use aego_vm::world::Random;
use aego_vm::world::rand::RandomHost;
use aego_vm::{Fail, Runtime, SignalArgs};

use crate::bindings::{AegoBinding, Parsed, Role};
use crate::config::AegoConfig;
use crate::error::{AEGO_MISUSE, AEGO_OK, AegoError, AegoStatus, Outcome};
use crate::guard::{Access, AegoVm, Guard, inside};
use crate::pointers::changed;
use crate::value::{AEGO_MAX_PARAMS, AegoKind, AegoKinds, AegoText, AegoValue, type_kind};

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

/// What a binding's callback may use while it runs.
pub(crate) struct Lent<'a> {
    pub engine: &'a mut Engine,
    pub vm: &'a mut Runtime<Engine>,
    pub call: *const AegoCall,
    pub kinds: AegoKinds,
    pub args: SignalArgs,
    /// The one that it has returned.
    pub slice: Option<u64>,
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
    #[inline(never)]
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

    /// Fills `place` with the value of that kind at the start of `bytes`.
    #[inline(always)]
    pub fn read(
        &mut self,
        vm: &Runtime<Engine>,
        (kind, bytes): (TypeKind, &[u8]),
        keep: bool,
        place: &mut MaybeUninit<AegoValue>,
    ) -> Outcome {
        match kind {
            TypeKind::String => {
                _ = place.write(self.copy(vm.text(bytes).unwrap_or_default().into(), keep)?);
            }
            _ => AegoValue::load(kind, bytes, place),
        }
        Ok(())
    }

    pub fn lend(&mut self, text: &str) -> Outcome<AegoValue> {
        self.copy(text.into(), false)
    }
}

pub(crate) struct Engine {
    pub owner: *mut AegoVm,
    pub guard: &'static Guard,
    pub config: AegoConfig,
    pub bindings: &'static [AegoBinding],
    /// One for each of the bindings.
    pub parsed: Table<'static, Parsed>,
    pub texts: Texts,
    pub random: Random,
    /// Of the running bundle, when it was verified.
    pub checksum: u64,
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

    #[inline(always)]
    fn request(&self, data: *const c_void, args: *const [AegoValue], result: TypeKind) -> AegoCall {
        let (vm, user, arg_count) = (self.owner, self.config.user, args.len());
        let mut call =
            AegoCall { vm, user, data, args: args.cast(), arg_count, result: AegoValue::ZERO };
        // Set afterwards, or the value is made apart and copied, which stalls on its own stores.
        call.result.kind = AegoKind::of(result) as u32;
        call
    }

    /// Asks the callback of a `component` or `signal` line about a key. It cannot use the VM. Without a
    /// callback, every key but nil will do.
    pub fn ask(&mut self, index: usize, key: u64) -> Outcome<bool> {
        let AegoBinding { callback: Some(callback), data, .. } = self.bindings[index] else {
            return Ok(key != 0);
        };
        let (args, mut answer) = ([AegoValue::of_key(key)], [0; 4]);
        let mut call = self.request(data, &args[..], TypeKind::Bool);
        // SAFETY: see the crate's note.
        match unsafe { callback(&mut call) } {
            AEGO_OK => call.result.store(TypeKind::Bool, &mut answer).map(|_| answer[0] != 0),
            status => Err(self.guard.failure(status)),
        }
    }

    /// Runs a `handler`. An imported snapshot can name any number, and any other line's callback would
    /// read arguments that are not there.
    pub fn handle(
        &mut self,
        vm: &mut Runtime<Self>,
        index: u32,
        args: SignalArgs,
    ) -> Result<(), Fail> {
        match self.parsed.get(index as usize) {
            Some(line) if line.role == Role::Handler as u16 => {
                self.run(vm, index as usize, args, &mut [0; _])
            }
            _ => Err(Fail::new("a connection names no handler")),
        }
    }

    /// Runs the callback of the line at `index`.
    pub fn run(
        &mut self,
        vm: &mut Runtime<Self>,
        index: usize,
        args: SignalArgs,
        result: &mut [u8; TypeKind::Transform3D.size()],
    ) -> Result<(), Fail> {
        let top = self.texts.top;
        let outcome = self.call(vm, index, args, result);
        self.texts.top = top;
        outcome.map_err(AegoError::to_fail)
    }

    #[inline(always)]
    fn call(
        &mut self,
        vm: &mut Runtime<Self>,
        index: usize,
        args: SignalArgs,
        result: &mut [u8; TypeKind::Transform3D.size()],
    ) -> Outcome {
        let AegoBinding { callback: Some(callback), data, .. } = self.bindings[index] else {
            return Err(AegoError::misuse("the table of bindings has changed"));
        };
        let (kinds, guard, mut bytes) = (self.parsed[index].kinds, self.guard, vm.arg_bytes(args));
        let mut values = [const { MaybeUninit::uninit() }; AEGO_MAX_PARAMS];
        for (&number, place) in self.parsed[index].kinds.params().iter().zip(&mut values) {
            let size = match AegoValue::load_word(number, bytes, place) {
                true => 8,
                false => {
                    self.texts.read(vm, (type_kind(number), bytes), true, place)?;
                    argument_size(type_kind(number).size())
                }
            };
            bytes = bytes.get(size..).unwrap_or_default();
        }
        let filled = core::ptr::slice_from_raw_parts(values.as_ptr().cast(), kinds.count.into());
        // A slice is returned apart, so that C can give none but its own.
        let is_slice = kinds.result() == TypeKind::Slice;
        let kind = if is_slice { TypeKind::Void } else { kinds.result() };
        let mut call = self.request(data, filled, kind);
        let pointer = &raw mut call;
        let mut lent = Lent { engine: self, vm, call: pointer, kinds, args, slice: None };
        // SAFETY: see the crate's note.
        let run = || unsafe { callback(pointer) };
        let status = guard.granting(Access::Binding((&raw mut lent).cast()), run);
        if status != AEGO_OK {
            return Err(guard.failure(status));
        }
        if let Some(text) = call.result.store(kind, result)? {
            result[..8].copy_from_slice(&lent.vm.new_text(text)?.to_bytes());
        } else if let Some(slice) = lent.slice {
            slice.store(&mut result[..8]);
        }
        Ok(())
    }
}

/// What `aego_return` does for a string: makes a copy of `text` the binding's result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_return_text(call: *mut AegoCall, text: AegoText) -> AegoStatus {
    let Ok(call) = (unsafe { changed(call) }) else { return AEGO_MISUSE };
    unsafe {
        inside(call.vm, |engine, _| {
            engine.texts.copy(text.to_str()?.into(), true).map(|copy| call.result = copy)
        })
    }
}

impl RandomHost for Engine {
    fn random(&mut self) -> &mut Random {
        &mut self.random
    }
}
