//! The four things that a program needs from a target.
//!
//! Each has `image()`, the bytes that the program was given; `spare()`, RAM to lend; `write`; and
//! `exit`. [`main!`](crate::main) names the function to run, whose outcome goes to `finish`.

#[cfg_attr(target_os = "none", path = "board.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
mod target;

pub use target::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out = 1,
    Error = 2,
}

/// Address space, where pages cost nothing until they are used.
#[cfg(not(target_os = "none"))]
const HOSTED_SPARE: usize = 1 << 30;

/// Takes a little-endian length from `bytes`, and then that many. Empty if they are erased flash.
pub fn take_item<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length =
        bytes.split_off(..4).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
    length.and_then(|length| bytes.split_off(..length as usize)).unwrap_or_default()
}

fn content(mut partition: &'static [u8]) -> &'static [u8] {
    take_item(&mut partition)
}
