//! The arena: strings, slice stores, instances' fields and sleeping coroutines' frames.
//!
//! Values hold handles, so an object can move when it grows or when the arena is compacted, and a
//! request succeeds whenever the live data fits. The arena holds payload only. All bookkeeping is in
//! the object table, out of any instruction's reach, so forged code cannot mislead the collector.

mod collect;
mod concat;
mod values;
mod visit;

use bytemuck::{Pod, Zeroable};

use crate::memory::{Block, Capacities, NONE, Region, Table};

/// An object's `element` when it holds no handles, or its owner marks them.
pub(crate) const PLAIN: u32 = NONE;
/// An object's `element` when it is a string's bytes.
pub(crate) const TEXT: u32 = NONE - 1;
/// An object's `link` when the collector has not reached it.
pub(crate) const UNMARKED: u32 = NONE;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Object {
    pub offset: u32,
    /// Bytes that some holder can see.
    pub used: u32,
    /// A multiple of 8.
    pub capacity: u32,
    /// The type of its elements, `PLAIN` or `TEXT`.
    pub element: u32,
    /// Its place in `Heap::order`; `NONE` when free.
    pub position: u32,
    /// The next free object. While marking: the next to scan, or for text the longest holder's length.
    pub link: u32,
}

const FREE: Object =
    Object { offset: 0, used: 0, capacity: 0, element: PLAIN, position: NONE, link: 0 };

pub(crate) struct Heap {
    pub arena: Region,
    /// Object 0 is never used, so the zero string and the zero slice need no special case.
    pub objects: Table<'static, Object>,
    /// Handles by address. An object that moved to the top leaves a stale item behind.
    pub order: Table<'static, u32>,
    /// The first free object, or 0.
    pub free: u32,
    pub free_count: u32,
    pub top: u32,
    /// Where objects must end. The bundle's largest record lies beyond it, so that any offset that
    /// passed the verifier is inside the arena from any object.
    pub limit: u32,
    /// Allocating past this collects first. At most `limit`.
    pub threshold: u32,
    /// The first object to scan, or 0.
    pub gray: u32,
    pub collections: u64,
    /// Bytes that collections have taken back.
    #[cfg(feature = "observe")]
    pub reclaimed: u64,
    /// The highest `top` at any collection.
    pub peak: u32,
}

/// Every object takes room, which keeps `order` the order of addresses.
#[inline]
pub(crate) fn padded(bytes: u32) -> u32 {
    bytes.clamp(1, NONE - 7).next_multiple_of(8)
}

impl Heap {
    pub fn new(block: &mut Block<'static>, capacities: &Capacities) -> Self {
        let mut objects = block.table(capacities.objects.saturating_add(1));
        objects.push(FREE);
        Self {
            objects,
            order: block.table(capacities.objects.saturating_add(capacities.objects / 4 + 1)),
            arena: Region::new(block.bytes(capacities.heap.min(i32::MAX as u32 - 7).into())),
            free: 0,
            free_count: 0,
            top: 0,
            limit: 0,
            threshold: 0,
            gray: 0,
            collections: 0,
            #[cfg(feature = "observe")]
            reclaimed: 0,
            peak: 0,
        }
    }

    /// Whether `count` new objects of `bytes` in all, padding included, would end by `end`.
    #[inline]
    pub fn fits(&self, bytes: u32, count: u32, end: u32) -> bool {
        self.top.saturating_add(bytes) <= end && self.has_objects(count)
    }

    #[inline]
    pub fn has_objects(&self, count: u32) -> bool {
        self.order.capacity() - self.order.count() >= count
            && self.free_count + (self.objects.capacity() - self.objects.count()) >= count
    }

    /// A new object, for which the caller has made room. Its bytes are the caller's to write.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn allocate(&mut self, used: u32, capacity: u32, element: u32) -> u32 {
        let handle = if self.free == 0 {
            self.objects.push(FREE).unwrap_or(NONE)
        } else {
            self.free_count -= 1;
            let next = self.objects.at(self.free).link;
            core::mem::replace(&mut self.free, next)
        };
        *self.objects.at_mut(handle) = Object { used, element, link: UNMARKED, ..FREE };
        self.place_on_top(handle, capacity);
        handle
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn place_on_top(&mut self, handle: u32, capacity: u32) {
        let object = self.objects.at_mut(handle);
        object.position = self.order.push(handle).unwrap_or(NONE);
        object.offset = self.top;
        object.capacity = capacity;
        self.top += capacity;
        // Unchecked accesses rest on this.
        assert!(self.top <= self.limit && object.position != NONE);
    }

    /// Gives an object a greater capacity at the top of the arena, if that would end by `end`.
    fn enlarge_on_top(&mut self, handle: u32, capacity: u32, end: u32) -> bool {
        let old = *self.objects.at(handle);
        if old.offset + old.capacity == self.top && old.offset.saturating_add(capacity) <= end {
            self.objects.at_mut(handle).capacity = capacity;
            self.top = old.offset + capacity;
        } else if self.top.saturating_add(capacity) <= end && !self.order.is_full() {
            self.arena.copy_within(old.offset, self.top, old.used);
            self.place_on_top(handle, capacity);
        } else {
            return false;
        }
        true
    }

    /// Gives an object `extra` bytes by sliding everything above it up, for when the arena has no
    /// room for two copies of it. Straight after a collection, `order` has nothing stale.
    fn enlarge_in_place(&mut self, handle: u32, extra: u32) {
        assert!(extra <= self.limit - self.top);
        let object = self.objects.at_mut(handle);
        let (end, position) = (object.offset + object.capacity, object.position);
        object.capacity += extra;
        self.arena.copy_within(end, end + extra, self.top - end);
        self.top += extra;
        for &above in &self.order[position as usize + 1..] {
            self.objects.at_mut(above).offset += extra;
        }
    }

    /// The first `len` bytes of an object, if it has that many.
    #[inline]
    pub fn bytes(&self, handle: u32, len: u32) -> Option<&[u8]> {
        let object = self.objects.get(handle as usize).filter(|object| len <= object.used)?;
        self.arena.bytes().get(object.offset as usize..)?.get(..len as usize)
    }

    pub fn offset(&self, handle: u32) -> u32 {
        self.objects.at(handle).offset
    }
}
