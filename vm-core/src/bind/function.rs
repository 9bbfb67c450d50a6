//! Turns a Rust function into a thunk that the interpreter calls.
#![allow(unsafe_code)]
#![allow(clippy::needless_lifetimes, reason = "every argument must borrow for the same time")]

use super::args::each_arity;
use super::{Arg, ArgList, Put, Reader, Ty, Writer};
use crate::Runtime;
use crate::bundle::Effect;
use crate::fault::Fail;
use crate::machine::{Link, Machine, Step, Thunk, Trapped};
use crate::types::{SignatureHash, argument_size};

/// What linking compares. For a typed binding it is worked out at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub signature: u32,
    /// Bytes of the arguments, and of the result.
    pub args: u16,
    pub result: u16,
    pub effect: Effect,
}

impl Shape {
    pub const fn new(mut params: &[Ty<'_>], result: Ty<'_>, effect: Effect) -> Self {
        let (mut hash, mut args) = (SignatureHash::EMPTY, 0u16);
        while let [param, rest @ ..] = params {
            (hash, params) = (param.hash(hash), rest);
            args = args.saturating_add(argument_size(param.size()) as u16);
        }
        Self { signature: result.hash(hash).finish(), args, result: result.size() as u16, effect }
    }
}

/// What a binding returns: a [`Put`], or a `Result` of one whose error stops the caller.
pub trait Outcome {
    type Value: Put;

    fn into_result(self) -> Result<Self::Value, Fail>;
}

impl<T: Put> Outcome for T {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Result<T, Fail> {
        Ok(self)
    }
}

impl<T: Put> Outcome for Result<T, Fail> {
    type Value = T;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// `Fn(A…) -> R`
pub trait PureFn<A: ArgList, R>: Copy {
    fn call<'x>(self, args: A::Of<'x>) -> R;
}

/// `Fn(&mut H, A…) -> R`
pub trait HostFn<H, A: ArgList, R>: Copy {
    fn call<'x>(self, host: &mut H, args: A::Of<'x>) -> R;
}

/// `Fn(&mut H, &mut Runtime<H>, A…) -> R`
pub trait VmFn<H, A: ArgList, R>: Copy {
    fn call<'x>(self, host: &mut H, vm: &mut Runtime<H>, args: A::Of<'x>) -> R;
}

/// `Fn(&mut T, A…) -> R`, where `A` is the key `K` that names a `T`, and then the parameters.
pub trait PartFn<K, T, A: ArgList, R>: Copy {
    fn key<'x>(args: &A::Of<'x>) -> K;
    fn call<'x>(self, part: &mut T, args: A::Of<'x>) -> R;
}

// In each pair of bounds, the first lets Rust infer the types, and the second keeps what is borrowed
// from outliving the call.
macro_rules! functions {
    ($($ty:ident $value:ident),*) => {
        impl<F, R, $($ty: Arg),*> PureFn<($($ty,)*), R> for F
        where
            F: Copy + Fn($($ty),*) -> R + for<'a> Fn($($ty::Of<'a>),*) -> R,
        {
            #[inline(always)]
            fn call<'x>(self, ($($value,)*): ($($ty::Of<'x>,)*)) -> R {
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn apply<R, $($ty),*>(f: impl Fn($($ty),*) -> R, $($value: $ty),*) -> R {
                    f($($value),*)
                }
                apply(self, $($value),*)
            }
        }

        impl<F, H, R, $($ty: Arg),*> HostFn<H, ($($ty,)*), R> for F
        where
            F: Copy + Fn(&mut H, $($ty),*) -> R + for<'a> Fn(&mut H, $($ty::Of<'a>),*) -> R,
        {
            #[inline(always)]
            fn call<'x>(self, host: &mut H, ($($value,)*): ($($ty::Of<'x>,)*)) -> R {
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn apply<H, R, $($ty),*>(f: impl Fn(&mut H, $($ty),*) -> R, host: &mut H, $($value: $ty),*) -> R {
                    f(host, $($value),*)
                }
                apply(self, host, $($value),*)
            }
        }

        impl<F, H, R, $($ty: Arg),*> VmFn<H, ($($ty,)*), R> for F
        where
            F: Copy + Fn(&mut H, &mut Runtime<H>, $($ty),*) -> R,
            F: for<'a> Fn(&mut H, &mut Runtime<H>, $($ty::Of<'a>),*) -> R,
        {
            #[inline(always)]
            fn call<'x>(self, host: &mut H, vm: &mut Runtime<H>, ($($value,)*): ($($ty::Of<'x>,)*)) -> R {
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn apply<H, R, $($ty),*>(
                    f: impl Fn(&mut H, &mut Runtime<H>, $($ty),*) -> R,
                    host: &mut H,
                    vm: &mut Runtime<H>,
                    $($value: $ty),*
                ) -> R {
                    f(host, vm, $($value),*)
                }
                apply(self, host, vm, $($value),*)
            }
        }

        functions!(@part $($ty $value),*);
    };
    (@part) => {};
    (@part $key:ident $key_value:ident $(, $ty:ident $value:ident)*) => {
        impl<F, T, R, $key: super::Value, $($ty: Arg),*> PartFn<$key, T, ($key, $($ty,)*), R> for F
        where
            F: Copy + Fn(&mut T, $($ty),*) -> R + for<'a> Fn(&mut T, $($ty::Of<'a>),*) -> R,
        {
            #[inline(always)]
            fn key<'x>(args: &($key, $($ty::Of<'x>,)*)) -> $key {
                args.0
            }

            #[inline(always)]
            fn call<'x>(self, part: &mut T, (_, $($value,)*): ($key, $($ty::Of<'x>,)*)) -> R {
                HostFn::<T, ($($ty,)*), R>::call(self, part, ($($value,)*))
            }
        }
    };
}
each_arity!(functions);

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

#[cold]
#[inline(never)]
fn fail_call(machine: &mut Machine, fail: Fail) -> bool {
    machine.raise::<()>(fail).is_ok()
}

/// # Safety
/// `dst` has room for a `T`.
#[inline(always)]
unsafe fn give<T: Put>(machine: &mut Machine, dst: *mut u8, result: Result<T, Fail>) -> bool {
    match result {
        // SAFETY: the caller's promise.
        Ok(value) => match unsafe { Writer::new(machine, value.needs(), |_| Ok(dst)) } {
            Ok(mut writer) => {
                value.write(&mut writer);
                true
            }
            Err(Trapped) => false,
        },
        Err(fail) => fail_call(machine, fail),
    }
}

/// The thunk of a binding that leaves the VM alone, so its strings can stay in the heap.
pub(super) fn host_thunk<H, A: ArgList, T: Put, F>(_: F) -> Thunk
where
    F: Copy + for<'a> Fn(&mut H, A::Of<'a>) -> Result<T, Fail>,
{
    // SAFETY: `Thunk`'s contract, with the shape that was linked being that of `A` and `T`.
    |machine, args, dst, _| unsafe {
        let host = &mut *machine.host.cast::<H>();
        let Some(args) = A::read(&mut Reader::new(machine, args, false)) else { return false };
        give(machine, dst, catch_panic(|| conjure::<F>()(host, args)))
    }
}

/// Runs a binding that may use the VM, with the stack above its arguments free for that.
///
/// # Safety
/// As for a `Thunk`.
#[inline(always)]
unsafe fn with_runtime<H, T>(
    machine: &mut Machine,
    args: *mut u8,
    link: &Link,
    work: impl FnOnce(&mut H, &mut Machine) -> Step<T>,
) -> Step<T> {
    let (outer_top, entry) = (machine.stack_top, machine.entry);
    machine.stack_top = (machine.stack.offset(args) + u32::from(link.args)).next_multiple_of(8);
    // SAFETY: the caller's promise.
    let result = work(unsafe { &mut *machine.host.cast::<H>() }, machine);
    machine.stack_top = outer_top;
    machine.check_return_from_native(entry)?;
    result
}

pub(super) fn vm_thunk<H, A: ArgList, R: Outcome, F: VmFn<H, A, R>>(_: F) -> Thunk {
    // SAFETY: `Thunk`'s contract. Strings are copied below the `stack_top` that nested calls start at.
    |machine, args, dst, link| unsafe {
        let result = with_runtime(machine, args, link, |host: &mut H, machine| {
            let args = A::read(&mut Reader::new(machine, args, true)).ok_or(Trapped)?;
            Ok(catch_panic(|| {
                conjure::<F>().call(host, Runtime::wrap(machine), args).into_result()
            }))
        });
        result.is_ok_and(|result| give(machine, dst, result))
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
    // SAFETY: `Thunk`'s contract; no type is larger than `result`.
    |machine, args, dst, link| unsafe {
        let range = crate::SignalArgs { at: machine.stack.offset(args), len: link.args.into() };
        let mut call = DynamicCall { data: link.data, args: range, result: [0; _] };
        let result = with_runtime(machine, args, link, |host: &mut H, machine| {
            Ok(catch_panic(|| conjure::<F>()(host, Runtime::wrap(machine), &mut call)))
        });
        dst.copy_from(call.result.as_ptr(), link.result.into());
        result.is_ok_and(|result| give(machine, dst, result))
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
        let answer = catch_panic(|| conjure::<F>()(host, link.data, key));
        let write = |answer: u64| dst.copy_from(answer.to_le_bytes().as_ptr(), link.result.into());
        give(machine, dst, answer.map(write))
    }
}

impl super::NewText {
    pub fn to_bytes(self) -> [u8; 8] {
        self.0.to_le_bytes()
    }
}
