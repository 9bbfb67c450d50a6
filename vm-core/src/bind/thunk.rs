//! Turns a Rust function into a thunk that the interpreter calls.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::function::Stop;
use super::{
    AnyOutcome, ArgList, HostFn, Item, Keyed, PureFn, Put, PutList, Reader, Shape, Ty, Value, VmFn,
    Writer,
};
use crate::Runtime;
use crate::bundle::{Effect, ImportKind};
use crate::fault::Fail;
use crate::machine::{CALLER_LENDS_STACK, Link, Machine, Offer, Stopped, TRAPPED, Thunk, Trapped};

/// Runs the host's code. A panic becomes AES6002 where the target can catch one.
#[inline(always)]
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T, Fail>) -> Result<T, Fail> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|payload| Err(panicked(payload)));
    #[cfg(not(feature = "std"))]
    work()
}

#[cfg(feature = "std")]
#[cold]
fn panicked(payload: std::boxed::Box<dyn core::any::Any + Send>) -> Fail {
    let formatted = payload.downcast_ref::<std::string::String>().map(|text| text.as_str());
    let text = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Fail::coded(crate::Code::Panic, "a binding panicked: ").text(text)
}

/// Another `F`, of a type that the registry was given a value of.
///
/// # Safety
/// It was. `F` is `Copy` and has no bytes, so this is a copy of that value.
#[inline(always)]
unsafe fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a binding cannot capture: keep its state in the host") };
    // SAFETY: see above.
    unsafe { core::mem::zeroed() }
}

/// Runs a binding's own code, and writes what it gives to `dst`.
///
/// # Safety
/// `dst` has room for its value, and only `work` uses the machine meanwhile.
#[inline(always)]
unsafe fn give<R: AnyOutcome>(
    machine: *mut Machine,
    dst: *mut u8,
    work: impl FnOnce() -> R,
) -> Result<(), Stopped> {
    #[cfg(feature = "std")]
    // SAFETY: the caller's promise.
    let outcome =
        catch_panic(|| Ok(work())).map_err(|fail| fail.hand_to(unsafe { &mut *machine }))?;
    #[cfg(not(feature = "std"))]
    let outcome = work();
    // SAFETY: the caller's promise.
    let machine = unsafe { &mut *machine };
    let value = match outcome.into_result() {
        Ok(value) => value,
        Err(ref error) => return Err(error.hand_to(machine)),
    };
    // The heap is left alone while a fault unwinds through the binding.
    if R::Value::ALLOCATES && machine.unwind_to != crate::memory::NONE {
        return Err(TRAPPED);
    }
    // SAFETY: the caller's promise.
    match unsafe { Writer::new(machine, value.needs(), |_| Ok(dst)) } {
        Ok(mut writer) => value.write(&mut writer),
        Err(Trapped) => return Err(TRAPPED),
    }
    Ok(())
}

/// The thunk of a binding that leaves the VM alone, so its strings can stay in the heap.
const fn host_thunk<H, A: ArgList, R: AnyOutcome, F>(_: F) -> Thunk
where
    F: Copy + for<'a> Fn(&mut H, A::Of<'a>) -> R,
{
    // SAFETY: `Thunk`'s contract, with the shape that was linked being that of `A` and `R`.
    |machine, args, dst, _| unsafe {
        let host = &mut *machine.host.cast::<H>();
        let Some(args) = A::read(&mut Reader::new(machine, args, false)) else {
            return Err(TRAPPED);
        };
        give(machine, dst, || conjure::<F>()(host, args))
    }
}

/// Runs a binding that may use the VM.
#[inline(always)]
fn with_stack(
    machine: &mut Machine,
    (args, link): (*mut u8, &Link),
    work: impl FnOnce(&mut Machine) -> Result<(), Stopped>,
) -> Result<(), Stopped> {
    if CALLER_LENDS_STACK {
        return work(machine);
    }
    machine.lend_stack((args, link.args), work).unwrap_or(Err(TRAPPED))
}

const fn vm_thunk<H, A: ArgList, R: AnyOutcome, F: VmFn<H, A, R>>(_: F) -> Thunk {
    |machine, args, dst, link| {
        // SAFETY: `Thunk`'s contract. Strings are copied below the `stack_top` that nested calls start at.
        with_stack(machine, (args, link), |machine| unsafe {
            let (host, machine) = (&mut *machine.host.cast::<H>(), &raw mut *machine);
            let Some(args) = A::read(&mut Reader::new(&mut *machine, args, true)) else {
                return Err(TRAPPED);
            };
            give(machine, dst, || conjure::<F>().call(host, Runtime::wrap(&mut *machine), args))
        })
    }
}

/// A typed binding of a host `H`, without its name.
pub(super) struct Callable<H> {
    pub offer: Offer,
    params: &'static [Ty<'static>],
    result: Ty<'static>,
    host: PhantomData<fn(&mut H) -> &mut H>,
}

/// A result on the heap makes any binding one that may collect.
const fn effect_of<T: Put>(otherwise: Effect) -> Effect {
    if T::ALLOCATES { Effect::Vm } else { otherwise }
}

impl<H> Callable<H> {
    #[inline(always)]
    const fn new<A: ArgList, T: Put>(thunk: Thunk, effect: Effect) -> Self {
        let shape = Shape { effect, ..const { Shape::new(A::TYPES, T::TYPE, Effect::Vm) } };
        Self { offer: Offer { thunk, shape }, params: A::TYPES, result: T::TYPE, host: PhantomData }
    }

    /// Uses the host and the tuple of arguments `A`.
    #[inline(always)]
    pub const fn on_host<A: ArgList, R: AnyOutcome>(
        run: impl Copy + for<'x> Fn(&mut H, A::Of<'x>) -> R,
    ) -> Self {
        Self::new::<A, R::Value>(host_thunk::<H, A, R, _>(run), effect_of::<R::Value>(Effect::Host))
    }

    #[inline(always)]
    pub const fn on_key<K: Keyed, R: AnyOutcome>(ask: impl Copy + Fn(&mut H, K) -> R) -> Self {
        Self::on_host::<(K,), R>(move |host, (key,)| ask(host, key))
    }

    #[inline(always)]
    pub const fn pure<A: ArgList, R: Value>(function: impl PureFn<A, R>) -> Self {
        let thunk = host_thunk::<H, A, R, _>(move |_: &mut H, args| function.call(args));
        Self::new::<A, R>(thunk, Effect::Pure)
    }

    #[inline(always)]
    pub const fn func<A: ArgList, R: AnyOutcome>(function: impl HostFn<H, A, R>) -> Self {
        Self::on_host::<A, R>(move |host, args| function.call(host, args))
    }

    #[inline(always)]
    pub const fn vm_func<A: ArgList, R: AnyOutcome>(function: impl VmFn<H, A, R>) -> Self {
        Self::new::<A, R::Value>(vm_thunk(function), Effect::Vm)
    }

    /// It is called with the key, but its signature is a handler's.
    #[inline(always)]
    pub const fn signal<K: Keyed, A: PutList, R: AnyOutcome<Value = bool>>(
        accepts: impl Copy + Fn(&mut H, K) -> R,
    ) -> Self {
        let mut callable = Self { params: A::TYPES, result: Ty::VOID, ..Self::on_key(accepts) };
        callable.offer.shape.signature =
            const { Shape::new(A::TYPES, Ty::VOID, Effect::Host).signature };
        callable
    }

    #[inline(always)]
    pub const fn item<'a>(&self, kind: ImportKind, name: &'a str) -> Item<'a> {
        let Self { params, result, offer, .. } = *self;
        Item::Callable { kind, name, params, result, effect: offer.shape.effect }
    }
}

/// A call of a binding whose types are known only at run time, such as one from C.
pub struct DynamicCall {
    /// What the host gave when it registered the binding.
    pub data: u32,
    pub args: crate::SignalArgs,
    /// For the binding to fill, as [`Value::store`](super::Value::store) would. A string result is
    /// [`NewText::to_bytes`](super::NewText::to_bytes).
    pub result: [u8; crate::types::TypeKind::Transform3D.size()],
}

pub(super) fn dynamic_thunk<H, F>(_: F) -> Thunk
where
    F: Copy + Fn(&mut H, &mut Runtime<H>, &mut DynamicCall) -> Result<(), Fail>,
{
    |machine, args, dst, link| {
        let range = crate::SignalArgs { at: machine.stack.offset(args), len: link.args.into() };
        let mut call = DynamicCall { data: link.data, args: range, result: [0; _] };
        // SAFETY: `Thunk`'s contract; no type is larger than `result`.
        with_stack(machine, (args, link), |machine| unsafe {
            let (host, machine) = (&mut *machine.host.cast::<H>(), &raw mut *machine);
            give(machine, dst, || conjure::<F>()(host, Runtime::wrap(&mut *machine), &mut call))?;
            dst.copy_from(call.result.as_ptr(), link.result.into());
            Ok(())
        })
    }
}

/// Likewise for a question about one key, whose answer is the first `link.result` bytes of a `u64`.
pub(super) fn query_thunk<H, F>(_: F) -> Thunk
where
    F: Copy + Fn(&mut H, u32, u64) -> Result<u64, Fail>,
{
    // SAFETY: `Thunk`'s contract, with a shape of one key and a result of at most 8 bytes.
    |machine, args, dst, link| unsafe {
        let (host, key) = (&mut *machine.host.cast::<H>(), u64::from_le_bytes(*args.cast()));
        let write = |answer: u64| dst.copy_from(answer.to_le_bytes().as_ptr(), link.result.into());
        give(machine, dst, || conjure::<F>()(host, link.data, key).map(write))
    }
}

impl super::NewText {
    pub fn to_bytes(self) -> [u8; 8] {
        self.0.to_le_bytes()
    }
}
