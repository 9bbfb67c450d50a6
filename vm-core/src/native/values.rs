//! Registers as Rust values, and their way to and from the frame.
//!
//! Each holds a register's bytes as they would lie in the frame. The types only tell LLVM which machine
//! registers suit them.

use bytemuck::{Pod, Zeroable};

use crate::machine::Machine;

pub type Word = f32;
pub type Pair = i64;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub type Quad = core::arch::x86_64::__m128;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub type Quad = [f32; 4];

#[derive(Clone, Copy)]
pub struct View {
    pub(crate) start: *mut u8,
    pub(crate) bytes: usize,
}

pub type Place = *mut u8;

/// What a place holds until it is first set.
///
/// # Safety
/// `machine` is the one that runs.
#[inline(always)]
pub unsafe fn no_place(machine: *mut Machine) -> Place {
    // SAFETY: the caller's promise.
    unsafe { (*machine).heap.arena.pointer(0) }
}

pub const NO_VIEW: View = View { start: core::ptr::null_mut(), bytes: 0 };

#[inline(always)]
pub fn zero<T: Zeroable>() -> T {
    T::zeroed()
}

#[repr(C, packed(4))]
struct Aligned4<T>(T);

/// # Safety
/// A `T` at that 4-aligned offset is inside the frame.
#[inline(always)]
pub unsafe fn load<T: Pod>(frame: *const u8, offset: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { frame.add(offset).cast::<Aligned4<T>>().read().0 }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn store<T: Pod>(frame: *mut u8, offset: usize, value: T) {
    // SAFETY: the caller's promise.
    unsafe { frame.add(offset).cast::<Aligned4<T>>().write(Aligned4(value)) }
}

/// Whether `size` bytes at `offset` are 4-aligned and inside a `W`.
#[inline(always)]
fn is_inside<W>(_: &W, offset: usize, size: usize) -> bool {
    let aligned = align_of::<W>() >= 4 && offset.is_multiple_of(4);
    aligned && size <= size_of::<W>() && offset <= size_of::<W>() - size
}

/// The `P` at `offset` in a wider register.
#[inline(always)]
pub fn part<const OFFSET: usize, P: Pod>(whole: impl Pod) -> P {
    assert!(is_inside(&whole, OFFSET, size_of::<P>()));
    // SAFETY: checked above.
    unsafe { load((&raw const whole).cast(), OFFSET) }
}

/// `whole`, with `part` at `offset`.
#[inline(always)]
pub fn with_part<const OFFSET: usize, W: Pod>(mut whole: W, part: impl Pod) -> W {
    assert!(is_inside(&whole, OFFSET, size_of_val(&part)));
    // SAFETY: checked above.
    unsafe { store((&raw mut whole).cast(), OFFSET, part) };
    whole
}
