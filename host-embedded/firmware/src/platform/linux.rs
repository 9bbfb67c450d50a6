//! A Linux process with only the C library, since these targets' `std` is slow to build.

use super::Stream;

#[link(name = "c")]
unsafe extern "C" {}

/// A prebuilt `core` names this, though nothing here unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[macro_export]
macro_rules! main {
    ($run:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn main() -> core::ffi::c_int {
            $crate::finish($run())
        }
    };
}

fn map(size: usize, protection: i32, flags: i32, file: i32) -> *mut u8 {
    // SAFETY: it makes a new mapping, and touches no other.
    let start = unsafe { libc::mmap(core::ptr::null_mut(), size, protection, flags, file, 0) };
    assert!(start != libc::MAP_FAILED, "cannot map {size} bytes");
    start.cast()
}

/// Standard input, which is a file. It is mapped read-only, as flash would be.
pub fn image() -> &'static [u8] {
    // SAFETY: the mapping is that long, and is never undone.
    unsafe {
        let size = libc::lseek(0, 0, libc::SEEK_END) as usize;
        super::content(core::slice::from_raw_parts(
            map(size, libc::PROT_READ, libc::MAP_PRIVATE, 0),
            size,
        ))
    }
}

/// # Safety
/// Call it once.
pub unsafe fn spare() -> &'static mut [u8] {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let start = map(super::HOSTED_SPARE, libc::PROT_READ | libc::PROT_WRITE, flags, -1);
    // SAFETY: the mapping is that long, and is never undone.
    unsafe { core::slice::from_raw_parts_mut(start, super::HOSTED_SPARE) }
}

pub fn write(stream: Stream, text: &str) {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        // SAFETY: it reads only `rest`.
        let written = unsafe { libc::write(stream as i32, rest.as_ptr().cast(), rest.len()) };
        rest = rest.get(written as usize..).unwrap_or_default();
    }
}

pub fn exit(code: u8) -> ! {
    // SAFETY: nothing is left to flush.
    unsafe { libc::_exit(code.into()) }
}
