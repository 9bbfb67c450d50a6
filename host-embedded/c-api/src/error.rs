//! Statuses and their messages.

use core::ffi::{CStr, c_char};

use aego_vm::{Code, Fail};

use crate::pointers::give;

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
    #[cold]
    pub(crate) fn to_fail(self) -> Fail {
        let kept = [Code::DeadReference, Code::BadHandle, Code::Exhausted];
        let code = kept.into_iter().find(|&code| code as AegoStatus == self.status);
        let message = CStr::from_bytes_until_nul(bytemuck::cast_slice(&self.message));
        let message = message.ok().and_then(|message| message.to_str().ok());
        Fail::coded(code.unwrap_or(Code::HostFailure), message.unwrap_or_default())
    }
}

impl From<Fail> for AegoError {
    #[cold]
    fn from(fail: Fail) -> Self {
        Self::new(fail.code() as AegoStatus, &[fail.message()])
    }
}

/// Ends a function that has no VM to keep its error.
pub(crate) unsafe fn report(outcome: Outcome, place: *mut AegoError) -> AegoStatus {
    let error = outcome.err().unwrap_or(AegoError::NONE);
    _ = unsafe { give(place, error) };
    error.status
}
