//! Errors: their codes and messages. None needs the heap.

use core::fmt;

use crate::num;

/// The number of a run-time fault or load error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Code {
    Budget = 6001,
    Panic = 6002,
    Depth = 6003,
    DeadReference = 6004,
    Index = 6005,
    DivideByZero = 6006,
    BadHandle = 6007,
    MissingReturn = 6008,
    Unresolved = 6009,
    HostFailure = 6010,
    Exhausted = 6011,
    BadBundle = 6100,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AES")?;
        f.write_str(&num::int_text(*self as i64))
    }
}

/// Without an allocator a message is inline, and so must be small enough to pass around.
const MESSAGE_BYTES: usize = match (cfg!(feature = "std"), cfg!(target_os = "none")) {
    (true, _) => 4096,
    (false, false) => 112,
    (false, true) => 88,
};
#[cfg(feature = "std")]
type Message = std::string::String;
#[cfg(not(feature = "std"))]
type Message = heapless::String<MESSAGE_BYTES, u32>;

/// A code and a message, which is cut short if it is very long. A binding returns one to stop its
/// caller; [`fail!`](crate::fail) formats one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Fail {
    code: Code,
    message: Message,
}

impl Fail {
    /// AES6010.
    pub fn new(message: &str) -> Self {
        Self::coded(Code::HostFailure, message)
    }

    /// AES6004: a reference is nil, or what it named is gone.
    pub fn dead(message: &str) -> Self {
        Self::coded(Code::DeadReference, message)
    }

    /// AES6011, naming the capacity to raise.
    #[cold]
    #[inline(never)]
    pub fn full(capacity: &str) -> Self {
        Self::joined(Code::Exhausted, &["out of memory: raise the capacity `", capacity, "`"])
    }

    #[cold]
    #[inline(never)]
    pub fn coded(code: Code, message: &str) -> Self {
        Self::joined(code, &[message])
    }

    /// A message of several parts. One call takes less flash and stack than a chain of [`text`](Self::text).
    #[cold]
    #[inline(never)]
    pub fn joined(code: Code, parts: &[&str]) -> Self {
        let mut fail = Self { code, message: Message::new() };
        fail.rewrite(code, parts);
        fail
    }

    /// AES6010, with `text` in quotes between two parts. What cannot be seen in it is escaped.
    #[cold]
    #[inline(never)]
    pub fn quoting(before: &str, text: &str, after: &str) -> Self {
        let mut fail = Self::joined(Code::HostFailure, &[before, "\""]);
        let mut rest = text;
        let needs_escape = |byte: u8| byte.is_ascii_control() || matches!(byte, b'"' | b'\\');
        while let Some(at) = rest.bytes().position(needs_escape) {
            fail.push(rest.get(..at).unwrap_or_default());
            let byte = rest.as_bytes()[at];
            let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit % 16)];
            let escape: &[u8] = match byte {
                b'\n' => b"\\n",
                b'\r' => b"\\r",
                b'\t' => b"\\t",
                b'"' | b'\\' => &[b'\\', byte],
                _ => &[b'\\', b'x', hex(byte / 16), hex(byte)],
            };
            fail.push(str::from_utf8(escape).unwrap_or_default());
            rest = rest.get(at + 1..).unwrap_or_default();
        }
        [rest, "\"", after].iter().for_each(|part| fail.push(part));
        fail
    }

    /// Adds to the message without `core::fmt`, which is dear in flash.
    #[must_use]
    #[inline(never)]
    pub fn text(mut self, text: &str) -> Self {
        self.push(text);
        self
    }

    #[must_use]
    #[inline(never)]
    pub fn int(self, n: i64) -> Self {
        self.text(&num::int_text(n))
    }

    /// [`joined`](Self::joined), in place.
    pub(crate) fn rewrite(&mut self, code: Code, parts: &[&str]) {
        self.code = code;
        self.message.clear();
        parts.iter().for_each(|part| self.push(part));
    }

    #[inline(never)]
    fn push(&mut self, text: &str) {
        let fitting = text.floor_char_boundary(MESSAGE_BYTES - self.message.len());
        _ = fmt::Write::write_str(&mut self.message, text.get(..fitting).unwrap_or_default());
    }

    pub fn code(&self) -> Code {
        self.code
    }

    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Write for Fail {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

impl fmt::Display for Fail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message())
    }
}

impl core::error::Error for Fail {}

/// An error with a fixed message, such as `&Reason::Full("nodes")`. It is one word where a [`Fail`] is
/// many, so it is cheaper to pass on; `?` makes a `Fail` of it.
pub type Refusal = &'static Reason;

/// Each is like the [`Fail`] constructor of its name, and `Failed` like [`Fail::new`].
#[derive(Debug, PartialEq, Eq)]
pub enum Reason {
    Failed(&'static str),
    Dead(&'static str),
    Full(&'static str),
    Coded(Code, &'static str),
}

impl From<&Reason> for Fail {
    #[cold]
    #[inline(never)]
    fn from(reason: &Reason) -> Self {
        match *reason {
            Reason::Failed(message) => Self::new(message),
            Reason::Dead(message) => Self::dead(message),
            Reason::Full(capacity) => Self::full(capacity),
            Reason::Coded(code, message) => Self::coded(code, message),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Fail::from(self).fmt(f)
    }
}

impl core::error::Error for Reason {}

/// A [`Fail`] with the code AES6010 and a formatted message.
#[macro_export]
macro_rules! fail {
    ($($format:tt)*) => {{
        let mut fail = $crate::Fail::new("");
        _ = ::core::fmt::Write::write_fmt(&mut fail, format_args!($($format)*));
        fail
    }};
}
