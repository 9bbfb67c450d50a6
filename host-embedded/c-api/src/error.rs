//! Statuses, and the checks on what C passes in.

use core::ffi::{CStr, c_char};

use aego_vm::{Code, Fail};

/// `AEGO_OK`, one of the four statuses after it, or a fault's number, such as 6005 for AES6005.
pub type AegoStatus = i32;

pub const AEGO_OK: AegoStatus = 0;
/// An argument is null, malformed or of the wrong kind.
pub const AEGO_MISUSE: AegoStatus = 1;
/// The function cannot be used inside this callback.
pub const AEGO_BUSY: AegoStatus = 2;
/// Nothing has that name or key.
pub const AEGO_NOT_FOUND: AegoStatus = 3;
/// A snapshot or a save is damaged, or is of other code or capacities.
pub const AEGO_BAD_STATE: AegoStatus = 4;

/// Why a function failed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoError {
    pub status: AegoStatus,
    /// Ends with a NUL, and is cut short if it is longer.
    pub message: [c_char; 120],
}

pub(crate) type Outcome<T = ()> = Result<T, AegoError>;

impl AegoError {
    pub(crate) const NONE: Self = Self { status: AEGO_OK, message: [0; _] };

    #[cold]
    pub(crate) fn new(status: AegoStatus, parts: &[&str]) -> Self {
        let mut error = Self { status, ..Self::NONE };
        let mut used = 0;
        for part in parts {
            let fitting = part.floor_char_boundary(error.message.len() - 1 - used);
            for byte in part.bytes().take(fitting) {
                error.message[used] = byte as c_char;
                used += 1;
            }
        }
        error
    }

    pub(crate) fn misuse(message: &str) -> Self {
        Self::new(AEGO_MISUSE, &[message])
    }

    pub(crate) fn not_found(what: &str, name: &str) -> Self {
        Self::new(AEGO_NOT_FOUND, &["there is no ", what, " ", name])
    }

    /// The fault of a binding that failed with this error.
    pub(crate) fn to_fail(self) -> Fail {
        let kept = [Code::DeadReference, Code::Exhausted];
        let code = kept.into_iter().find(|&code| code as AegoStatus == self.status);
        // SAFETY: `new` leaves a NUL at the end.
        let message = unsafe { text(self.message.as_ptr()) };
        Fail::coded(code.unwrap_or(Code::HostFailure), message.unwrap_or_default())
    }
}

impl From<Fail> for AegoError {
    fn from(fail: Fail) -> Self {
        Self::new(fail.code() as AegoStatus, &[fail.message()])
    }
}

/// Ends a function that has no VM to keep its error.
pub(crate) fn report(outcome: Outcome, place: *mut AegoError) -> AegoStatus {
    let error = outcome.err().unwrap_or(AegoError::NONE);
    // SAFETY: see the crate's note.
    _ = unsafe { give(place, error) };
    error.status
}

fn null() -> AegoError {
    AegoError::misuse("a pointer is null")
}

pub(crate) unsafe fn given<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(null)
}

pub(crate) unsafe fn give<T>(place: *mut T, value: T) -> Outcome {
    core::ptr::NonNull::new(place).map(|place| unsafe { place.write(value) }).ok_or_else(null)
}

/// An empty array may be null.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(null()),
        _ => Ok(unsafe { core::slice::from_raw_parts(items, count) }),
    }
}

pub(crate) unsafe fn buffer<'a>(bytes: *mut u8, size: usize) -> Outcome<&'a mut [u8]> {
    match size {
        0 => Ok(&mut []),
        _ if bytes.is_null() => Err(null()),
        _ => Ok(unsafe { core::slice::from_raw_parts_mut(bytes, size) }),
    }
}

pub(crate) fn utf8(bytes: &[u8]) -> Outcome<&str> {
    str::from_utf8(bytes).map_err(|_| AegoError::misuse("a string is not UTF-8"))
}

pub(crate) unsafe fn text<'a>(start: *const c_char) -> Outcome<&'a str> {
    if start.is_null() { Err(null()) } else { utf8(unsafe { CStr::from_ptr(start) }.to_bytes()) }
}
