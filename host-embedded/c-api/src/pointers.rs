//! The checks on what C passes in. Each function's pointer is null, misaligned, or valid for `'a`.

use core::ffi::{CStr, c_char};
use core::ops::Range;

use crate::error::{AegoError, Outcome};

#[cold]
fn refuse(is_null: bool) -> AegoError {
    AegoError::misuse(if is_null { "a pointer is null" } else { "a pointer is misaligned" })
}

#[inline(always)]
pub(crate) fn check<T>(pointer: *const T) -> Outcome {
    if pointer.is_null() || !pointer.is_aligned() { Err(refuse(pointer.is_null())) } else { Ok(()) }
}

#[inline(always)]
pub(crate) unsafe fn given<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    check(pointer).map(|()| unsafe { &*pointer })
}

#[inline(always)]
pub(crate) unsafe fn changed<'a, T>(pointer: *mut T) -> Outcome<&'a mut T> {
    check(pointer).map(|()| unsafe { &mut *pointer })
}

#[inline(always)]
pub(crate) unsafe fn give<T>(place: *mut T, value: T) -> Outcome {
    check(place).map(|()| unsafe { place.write(value) })
}

/// The addresses of an array. An empty one may be null.
#[inline(always)]
pub(crate) fn span<T>(items: *const T, count: usize) -> Outcome<Range<usize>> {
    if count == 0 {
        return Ok(0..0);
    }
    check(items)?;
    let size = count.checked_mul(size_of::<T>()).filter(|&size| size <= isize::MAX as usize);
    match size.and_then(|size| items.addr().checked_add(size)) {
        Some(end) => Ok(items.addr()..end),
        None => Err(AegoError::misuse("a size is larger than memory")),
    }
}

pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

#[inline(always)]
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize) -> Outcome<&'a [T]> {
    span(items, count)?;
    Ok(if count == 0 { &[] } else { unsafe { core::slice::from_raw_parts(items, count) } })
}

pub(crate) unsafe fn buffer<'a>(bytes: *mut u8, size: usize) -> Outcome<&'a mut [u8]> {
    span(bytes, size)?;
    Ok(if size == 0 { &mut [] } else { unsafe { core::slice::from_raw_parts_mut(bytes, size) } })
}

pub(crate) fn utf8(bytes: &[u8]) -> Outcome<&str> {
    str::from_utf8(bytes).map_err(|_| AegoError::misuse("a string is not UTF-8"))
}

pub(crate) unsafe fn text<'a>(start: *const c_char) -> Outcome<&'a str> {
    check(start)?;
    utf8(unsafe { CStr::from_ptr(start) }.to_bytes())
}
