//! The Rust functions that can be bindings, and what they may return.
#![allow(clippy::needless_lifetimes, reason = "every argument must borrow for the same time")]

use super::args::each_arity;
use super::{Arg, ArgList, Put, Ty};
use crate::Runtime;
use crate::bundle::Effect;
use crate::fault::{Fail, Refusal};
use crate::machine::{Machine, Stopped, TRAPPED};
use crate::types::{SignatureHash, argument_size};

/// What linking compares. For a typed binding it is worked out at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub signature: u32,
    /// Bytes of the arguments, and of the result.
    pub args: u16,
    pub result: u8,
    pub effect: Effect,
}

impl Shape {
    pub const fn new(mut params: &[Ty<'_>], result: Ty<'_>, effect: Effect) -> Self {
        let (mut hash, mut args) = (SignatureHash::EMPTY, 0u16);
        while let [param, rest @ ..] = params {
            (hash, params) = (param.hash(hash), rest);
            args = args.saturating_add(argument_size(param.size()) as u16);
        }
        Self { signature: result.hash(hash).finish(), args, result: result.size() as u8, effect }
    }
}

/// What a binding returns: a [`Put`], or a `Result` of one whose error stops the caller.
///
/// The error is a [`Fail`], so that a closure need not name it.
pub trait Outcome: AnyOutcome {}

impl<T: Put> Outcome for T {}
impl<T: Put> Outcome for Result<T, Fail> {}

/// An [`Outcome`], or a `Result` with a [`Refusal`], which a [`Binding`](super::Binding) may return too.
pub trait AnyOutcome {
    type Value: Put;
    type Error: Stop;

    fn into_result(self) -> Result<Self::Value, Self::Error>;
}

impl<T: Put> AnyOutcome for T {
    type Value = T;
    type Error = Refusal;

    #[inline(always)]
    fn into_result(self) -> Result<T, Refusal> {
        Ok(self)
    }
}

impl<T: Put, E: Stop> AnyOutcome for Result<T, E> {
    type Value = T;
    type Error = E;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// A [`Fail`] or a [`Refusal`]. Nothing else can name this trait.
pub trait Stop: From<Refusal> {
    fn hand_to(&self, machine: &mut Machine) -> Stopped;
}

impl Stop for Refusal {
    #[inline(always)]
    fn hand_to(&self, _: &mut Machine) -> Stopped {
        (*self).into()
    }
}

impl Stop for Fail {
    #[cold]
    #[inline(never)]
    fn hand_to(&self, machine: &mut Machine) -> Stopped {
        machine.fail_call(self.clone());
        TRAPPED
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
