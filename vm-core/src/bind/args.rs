//! Values that cross between scripts and the host, those on the heap included.
//!
//! The heap moves, so the host never holds an address in it: a string arrives as a `&str` that cannot
//! outlive the call, and a slice as a handle that cannot.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::{Ty, Value};
use crate::heap::padded;
use crate::machine::{Machine, Step};
use crate::memory::unpack_key;
use crate::types::{TypeKind, argument_size};

/// Reads values that lie one after another, as arguments do.
pub struct Reader<'a> {
    machine: *mut Machine,
    next: *const u8,
    /// Whether strings are copied to the free stack, because the heap may move while they are in use.
    copy_text: bool,
    lifetime: PhantomData<&'a Machine>,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// All that will be read lies at `at`. For `'a`, either the machine is left alone, or `copy_text`
    /// is set and the stack below `stack_top` is.
    #[inline(always)]
    pub(crate) unsafe fn new(machine: &mut Machine, at: *const u8, copy_text: bool) -> Self {
        Self { machine, next: at, copy_text, lifetime: PhantomData }
    }

    #[inline(always)]
    fn value<T: Value>(&mut self) -> T {
        let size = const { T::TYPE.size() };
        // SAFETY: `new`'s promise.
        let bytes = unsafe { core::slice::from_raw_parts(aligned(self.next.cast_mut()), size) };
        self.next = self.next.wrapping_add(argument_size(size));
        T::load(bytes)
    }

    #[inline(always)]
    pub(crate) fn text(&mut self) -> Option<&'a str> {
        let at = self.next;
        self.next = at.wrapping_add(TypeKind::String.size());
        // SAFETY: `new`'s promise, which also keeps the bytes in place for `'a`.
        unsafe {
            let machine = &mut *self.machine;
            if self.copy_text { copied_text(machine, at) } else { text_in_place(machine, at) }
        }
    }
}

/// # Safety
/// A string value lies at `at`, and the heap is left alone for `'a`.
#[inline(never)]
unsafe fn text_in_place<'a>(machine: &mut Machine, at: *const u8) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    let value = unsafe { Reader::new(machine, at, false) }.value();
    match machine.text(value).map(str::from_utf8) {
        // SAFETY: the caller's promise.
        Some(Ok(text)) => Some(unsafe { &*core::ptr::from_ref(text) }),
        _ => machine.bad_handle().ok(),
    }
}

/// # Safety
/// A string value lies at `at`, and the stack below `stack_top` is left alone for `'a`.
#[inline(never)]
unsafe fn copied_text<'a>(machine: &mut Machine, at: *const u8) -> Option<&'a str> {
    // SAFETY: the heap is left alone until the copy is made, in room that `need_stack` has checked.
    unsafe {
        let text = core::ptr::from_ref(text_in_place(machine, at)?.as_bytes());
        let start = machine.stack_top;
        let end = start.saturating_add(padded(text.len() as u32));
        machine.need_stack(end).ok()?;
        machine.stack_top = end;
        let copy = machine.stack.pointer(start);
        copy.copy_from_nonoverlapping(text.cast(), text.len());
        Some(str::from_utf8_unchecked(core::slice::from_raw_parts(copy, text.len())))
    }
}

/// Tells the compiler what it cannot see, so that a value moves as words with no test.
///
/// # Safety
/// `at` is a value's address in the stack or the arena.
#[inline(always)]
unsafe fn aligned(at: *mut u8) -> *mut u8 {
    // SAFETY: every value starts at a multiple of 4 (V2, V3).
    unsafe { core::hint::assert_unchecked(!at.is_null() && at.addr().is_multiple_of(4)) };
    at
}

mod sealed {
    /// The sizes that these traits state are trusted, so only this crate implements them.
    pub trait Sealed {}
}
use sealed::Sealed;

/// What the host can be given: any [`Value`], `&str`, or a [`Slice`].
pub trait Arg: Sealed {
    /// The same type, borrowed for `'a`.
    type Of<'a>;
    const TYPE: Ty<'static>;

    /// `None` after a trap.
    #[doc(hidden)]
    fn read<'a>(reader: &mut Reader<'a>) -> Option<Self::Of<'a>>;
}

impl<T: Value> Sealed for T {}

impl<T: Value> Arg for T {
    type Of<'a> = T;
    const TYPE: Ty<'static> = <T as Value>::TYPE;

    #[inline(always)]
    fn read(reader: &mut Reader<'_>) -> Option<T> {
        Some(reader.value())
    }
}

impl Sealed for &str {}

impl Arg for &str {
    type Of<'a> = &'a str;
    const TYPE: Ty<'static> = Ty::of(TypeKind::String);

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Option<&'a str> {
        reader.text()
    }
}

/// A script's slice, for the length of one call. [`Runtime`](crate::Runtime) reads and writes it.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    pub(crate) value: u64,
    call: PhantomData<&'a [T]>,
}

impl<T> Slice<'_, T> {
    pub fn len(&self) -> usize {
        unpack_key(self.value).1 as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Sealed for Slice<'_, T> {}

impl<T: Value + 'static> Arg for Slice<'_, T> {
    type Of<'a> = Slice<'a, T>;
    const TYPE: Ty<'static> = T::TYPE.slice();

    #[inline(always)]
    fn read<'a>(reader: &mut Reader<'a>) -> Option<Slice<'a, T>> {
        Some(Slice { value: reader.value(), call: PhantomData })
    }
}

/// Writes values one after another, as arguments lie.
pub struct Writer<'a> {
    machine: &'a mut Machine,
    next: *mut u8,
}

impl<'a> Writer<'a> {
    /// Makes room on the heap for `needs`, the sum of what will be written; nothing moves after that.
    /// Then `place` says where to write.
    ///
    /// # Safety
    /// All that will be written fits at the address that `place` gives.
    #[inline(always)]
    pub(crate) unsafe fn new(
        machine: &'a mut Machine,
        (bytes, count): (u32, u32),
        place: impl FnOnce(&mut Machine) -> Step<*mut u8>,
    ) -> Step<Self> {
        if count != 0 {
            machine.make_room(bytes, count)?;
        }
        Ok(Self { next: place(machine)?, machine })
    }

    #[inline(always)]
    fn value<T: Value>(&mut self, value: T) {
        let size = const { T::TYPE.size() };
        // SAFETY: `new`'s promise.
        value.store(unsafe { core::slice::from_raw_parts_mut(aligned(self.next), size) });
        self.next = self.next.wrapping_add(argument_size(size));
    }

    #[inline(never)]
    fn text(&mut self, text: &str) {
        let value = self.machine.store_text(text.as_bytes());
        self.value(value);
    }
}

/// What the host can give: any [`Value`], a string, a [`NewText`] or a [`NewSlice`].
pub trait Put: Sealed {
    const TYPE: Ty<'static>;
    /// Whether giving it touches the heap.
    const ALLOCATES: bool = true;

    /// Padded bytes and objects that writing it takes from the heap.
    #[doc(hidden)]
    fn needs(&self) -> (u32, u32) {
        (0, 0)
    }

    #[doc(hidden)]
    fn write(self, writer: &mut Writer<'_>);
}

impl<T: Value> Put for T {
    const TYPE: Ty<'static> = <T as Value>::TYPE;
    const ALLOCATES: bool = false;

    #[inline(always)]
    fn write(self, writer: &mut Writer<'_>) {
        writer.value(self);
    }
}

macro_rules! put_strings {
    ($($(#[$cfg:meta])* [$($generics:tt)*] $string:ty;)*) => {$(
        $(#[$cfg])*
        impl<$($generics)*> Put for $string {
            const TYPE: Ty<'static> = Ty::of(TypeKind::String);

            fn needs(&self) -> (u32, u32) {
                (padded(self.len().try_into().unwrap_or(u32::MAX)), 1)
            }

            fn write(self, writer: &mut Writer<'_>) {
                writer.text(&self);
            }
        }
    )*};
}

impl<const N: usize, L: heapless::LenType> Sealed for heapless::String<N, L> {}
#[cfg(feature = "std")]
impl Sealed for std::string::String {}

put_strings! {
    [] &str;
    [const N: usize, L: heapless::LenType] heapless::String<N, L>;
    #[cfg(feature = "std")] [] std::string::String;
}

/// A string that [`Runtime::new_text`](crate::Runtime::new_text) made. Nothing keeps it alive, so a
/// binding makes it last and returns it.
#[must_use]
#[derive(Debug)]
pub struct NewText(pub(crate) u64);

/// Likewise, from [`Runtime::new_slice`](crate::Runtime::new_slice).
#[must_use]
#[derive(Debug)]
pub struct NewSlice<T>(pub(crate) u64, pub(crate) PhantomData<T>);

impl Sealed for NewText {}

impl Put for NewText {
    const TYPE: Ty<'static> = Ty::of(TypeKind::String);

    fn write(self, writer: &mut Writer<'_>) {
        writer.value(self.0);
    }
}

impl<T> Sealed for NewSlice<T> {}

impl<T: Value> Put for NewSlice<T> {
    const TYPE: Ty<'static> = T::TYPE.slice();

    fn write(self, writer: &mut Writer<'_>) {
        writer.value(self.0);
    }
}

mod sealed_list {
    pub trait Sealed {}
}

/// A tuple of up to eight [`Arg`]s.
pub trait ArgList: sealed_list::Sealed {
    type Of<'a>;
    const TYPES: &'static [Ty<'static>];

    #[doc(hidden)]
    fn read<'a>(reader: &mut Reader<'a>) -> Option<Self::Of<'a>>;
}

/// A tuple of up to eight [`Put`]s.
pub trait PutList: sealed_list::Sealed {
    const TYPES: &'static [Ty<'static>];

    #[doc(hidden)]
    fn needs(&self) -> (u32, u32);
    #[doc(hidden)]
    fn write(self, writer: &mut Writer<'_>);
}

/// Calls `$with` for each number of parameters, with a type and a value name for each.
macro_rules! each_arity {
    ($with:ident) => {
        $with!();
        $with!(A a);
        $with!(A a, B b);
        $with!(A a, B b, C c);
        $with!(A a, B b, C c, D d);
        $with!(A a, B b, C c, D d, E e);
        $with!(A a, B b, C c, D d, E e, G g);
        $with!(A a, B b, C c, D d, E e, G g, I i);
        $with!(A a, B b, C c, D d, E e, G g, I i, J j);
    };
}
pub(super) use each_arity;

macro_rules! lists {
    ($($ty:ident $value:ident),*) => {
        impl<$($ty),*> sealed_list::Sealed for ($($ty,)*) {}

        #[allow(unused_variables)]
        impl<$($ty: Arg),*> ArgList for ($($ty,)*) {
            type Of<'a> = ($($ty::Of<'a>,)*);
            const TYPES: &'static [Ty<'static>] = &[$($ty::TYPE),*];

            #[inline(always)]
            fn read<'a>(reader: &mut Reader<'a>) -> Option<Self::Of<'a>> {
                Some(($($ty::read(reader)?,)*))
            }
        }

        #[allow(unused_variables)]
        impl<$($ty: Put),*> PutList for ($($ty,)*) {
            const TYPES: &'static [Ty<'static>] = &[$($ty::TYPE),*];

            #[inline(always)]
            fn needs(&self) -> (u32, u32) {
                let ($($value,)*) = self;
                let add = |sum: (u32, u32), one: (u32, u32)| (sum.0.saturating_add(one.0), sum.1 + one.1);
                [$($value.needs()),*].into_iter().fold((0, 0), add)
            }

            #[inline(always)]
            fn write(self, writer: &mut Writer<'_>) {
                let ($($value,)*) = self;
                $($value.write(writer);)*
            }
        }
    };
}
each_arity!(lists);
