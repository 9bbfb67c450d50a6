//! Fixed-size containers on a lent block. The VM is built of them, and a host can be too.
//!
//! They link by index, never by pointer, and touch no memory before they use it.

mod index;
mod lists;
mod region;
mod sort;
mod table;

pub use index::KeyIndex;
pub use lists::Lists;
pub(crate) use region::{Region, copy_words};
pub(crate) use sort::sort_by_key;
pub use table::{Block, Table};

pub use crate::bundle::NONE;
pub use crate::snapshot::is_free_list;

/// How much the VM can hold. Passing one is the fault AES6011, which names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Capacities {
    pub instances: u32,
    pub coroutines: u32,
    pub connections: u32,
    /// Bytes for strings, slices, instances' fields and sleeping coroutines. Below 2 GiB.
    pub heap: u32,
    /// How many of those things can exist at once.
    pub objects: u32,
    /// Bytes for the registers of the calls in progress.
    pub stack: u32,
    /// How many calls can be in progress; one more is AES6003. The language's limit is 256.
    pub depth: u32,
    /// How many bindings a reloaded bundle may use. The first bundle always has room for its own.
    pub imports: u32,
}

impl Capacities {
    /// Room for a large game. Pages that are never used are never touched.
    pub const DESKTOP: Self = Self {
        instances: 20_000,
        coroutines: 20_000,
        connections: 20_000,
        heap: 64 << 20,
        objects: 4 << 20,
        stack: 4 << 20,
        depth: 256,
        imports: 4096,
    };

    /// A few small scripts in under 3 KiB.
    pub const TINY: Self = Self {
        instances: 4,
        coroutines: 4,
        connections: 4,
        heap: 256,
        objects: 8,
        stack: 384,
        depth: 16,
        imports: 0,
    };
}

/// A slot and its generation in the 64 bits that a script holds. Never 0, as generations start at 1.
#[inline(always)]
pub fn pack_key(slot: u32, generation: u32) -> u64 {
    u64::from(generation) << 32 | u64::from(slot)
}

/// The slot and the generation.
#[inline(always)]
pub fn unpack_key(key: u64) -> (u32, u32) {
    (key as u32, (key >> 32) as u32)
}

/// Skips 0, which would make a nil key, and [`NONE`].
pub fn next_generation(generation: u32) -> u32 {
    if generation >= NONE - 1 { 1 } else { generation + 1 }
}

/// An index, unless it is [`NONE`].
#[inline(always)]
pub fn some(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}
