//! A reload's working memory: rows that grow down from the end of the arena, and a map over them.

use bytemuck::{Pod, Zeroable};

use crate::fault::Fail;
use crate::heap::Heap;
use crate::memory::pack_key;

/// What the map remembers about the old bundle.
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
    /// A constant string; gives the handle of its copy.
    Text(u64),
}

impl Key {
    fn bits(self) -> u64 {
        match self {
            Self::Type(index) => pack_key(0, index),
            Self::Script(index) => pack_key(1, index),
            Self::Frame(resume) => pack_key(2, resume),
            Self::Handler(code) => pack_key(3, code),
            Self::Signal(index) => pack_key(4, index),
            // It has `CONSTANT_TEXT` in its low half, unlike the others.
            Self::Text(value) => value,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub key: u64,
    pub value: u32,
    next: u32,
}

/// A row is named by its offset in the arena, which is never 0.
pub(super) struct Scratch {
    /// Where the lowest row is.
    pub low: u32,
    buckets: u32,
    mask: u32,
}

impl Scratch {
    /// With a map that suits about that many keys.
    pub fn new(heap: &mut Heap, keys: u32) -> Result<Self, Fail> {
        let mask = keys.clamp(4, 1 << 16).next_power_of_two() - 1;
        let mut scratch = Self { low: heap.arena.len() & !7, buckets: 0, mask };
        scratch.buckets = scratch.reserve(heap, 4 * (mask + 1))?;
        heap.arena.slice_mut(scratch.buckets, 4 * (mask + 1)).fill(0);
        Ok(scratch)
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

    fn bucket(&self, key: u64) -> u32 {
        let mixed = (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.buckets + 4 * ((mixed >> 32) as u32 & self.mask)
    }

    pub fn get(&self, heap: &Heap, key: Key) -> Option<u32> {
        let key = key.bits();
        let mut at = heap.row(self.bucket(key));
        while at != 0 {
            let entry = heap.row::<Entry>(at);
            if entry.key == key {
                return Some(entry.value);
            }
            at = entry.next;
        }
        None
    }

    /// Gives the row of the new entry.
    pub fn insert(&mut self, heap: &mut Heap, key: Key, value: u32) -> Result<u32, Fail> {
        let (key, bucket) = (key.bits(), self.bucket(key.bits()));
        let next = heap.row(bucket);
        let at = self.add(heap, Entry { key, value, next })?;
        *heap.row_mut(bucket) = at;
        Ok(at)
    }
}

impl Heap {
    #[inline]
    pub(super) fn row<T: Pod>(&self, at: u32) -> T {
        bytemuck::pod_read_unaligned(self.arena.slice(at, size_of::<T>() as u32))
    }

    #[inline]
    pub(super) fn row_mut<T: Pod>(&mut self, at: u32) -> &mut T {
        bytemuck::from_bytes_mut(self.arena.slice_mut(at, size_of::<T>() as u32))
    }
}
