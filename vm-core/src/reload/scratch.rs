//! A reload's working memory: rows that grow down from the end of the arena, and maps over them.

use bytemuck::{Pod, Zeroable};

use crate::fault::Fail;
use crate::heap::Heap;
use crate::memory::pack_key;

/// What the main map remembers about the old bundle.
#[derive(Clone, Copy)]
pub(super) enum Key {
    /// These three give a `Plan`: of a type, of a script's fields, of the frame at a resume point.
    Type(u32),
    Script(u32),
    Frame(u32),
    /// A handler's code offset; gives the new one.
    Handler(u32),
    /// A signal's index; gives the new one.
    Signal(u32),
    /// An enum's index; gives the map of its members that changed, and its successor.
    Enum(u32),
    /// A constant string; gives the handle of its copy.
    Text(u64),
}

impl Key {
    pub fn bits(self) -> u64 {
        match self {
            Self::Type(index) => pack_key(0, index),
            Self::Script(index) => pack_key(1, index),
            Self::Frame(resume) => pack_key(2, resume),
            Self::Handler(code) => pack_key(3, code),
            Self::Signal(index) => pack_key(4, index),
            Self::Enum(index) => pack_key(5, index),
            // It has `CONSTANT_TEXT` in its low half, unlike the others.
            Self::Text(value) => value,
        }
    }
}

/// A map is the row of its first entry, or 0. It is a tree that branches on the bits of the key, so no
/// choice of keys makes it deeper than 64.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub key: u64,
    pub value: u32,
    pub extra: u32,
    below: [u32; 2],
}

/// A row is named by its offset in the arena, which is never 0.
pub(super) struct Scratch {
    /// Where the lowest row is.
    pub low: u32,
}

impl Scratch {
    pub fn new(heap: &Heap) -> Self {
        Self { low: heap.arena.len() & !7 }
    }

    pub fn reserve(&mut self, heap: &Heap, bytes: u32) -> Result<u32, Fail> {
        let low = self.low.checked_sub(bytes).map(|low| low & !7).filter(|&low| low > heap.top);
        self.low = low.ok_or_else(|| Fail::full("heap"))?;
        Ok(self.low)
    }

    pub fn add<T: Pod>(&mut self, heap: &mut Heap, row: T) -> Result<u32, Fail> {
        let at = self.reserve(heap, size_of::<T>() as u32)?;
        *heap.row_mut(at) = row;
        Ok(at)
    }

    /// Sets a key's value and its extra. Gives the row of the entry.
    pub fn insert(
        &mut self,
        heap: &mut Heap,
        map: &mut u32,
        key: u64,
        (value, extra): (u32, u32),
    ) -> Result<u32, Fail> {
        let at = match heap.seek(*map, key) {
            Ok(at) => at,
            Err((parent, side)) => {
                let at = self.add(heap, Entry { key, ..Entry::zeroed() })?;
                match parent {
                    0 => *map = at,
                    _ => heap.row_mut::<Entry>(parent).below[side] = at,
                }
                at
            }
        };
        let entry = heap.row_mut::<Entry>(at);
        (entry.value, entry.extra) = (value, extra);
        Ok(at)
    }
}

impl Heap {
    /// The row of a key's entry, or else the entry and the side that it would hang from.
    fn seek(&self, map: u32, key: u64) -> Result<u32, (u32, usize)> {
        // An odd factor keeps keys distinct, and spreads near ones over the tree.
        let (mut path, mut at, mut place) = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15), map, (0, 0));
        while at != 0 {
            let entry = self.row::<Entry>(at);
            if entry.key == key {
                return Ok(at);
            }
            place = (at, (path >> 63) as usize);
            (at, path) = (entry.below[place.1], path << 1);
        }
        Err(place)
    }

    pub(super) fn entry(&self, map: u32, key: u64) -> Option<Entry> {
        self.seek(map, key).ok().map(|at| self.row(at))
    }

    #[inline]
    pub(super) fn row<T: Pod>(&self, at: u32) -> T {
        bytemuck::pod_read_unaligned(self.arena.slice(at, size_of::<T>() as u32))
    }

    #[inline]
    pub(super) fn row_mut<T: Pod>(&mut self, at: u32) -> &mut T {
        bytemuck::from_bytes_mut(self.arena.slice_mut(at, size_of::<T>() as u32))
    }
}
