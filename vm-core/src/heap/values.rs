//! Strings and slices: a handle and the holder's own length.
//!
//! Both grow in place when the holder sees the whole store, and are copied otherwise. For slices
//! that is the language's rule. For strings nobody can tell, and it makes `s = s + x` linear.

use super::{PLAIN, TEXT, padded};
use crate::bundle::Type;
use crate::machine::{Machine, Step, Trap};
use crate::memory::{pack_key, unpack_key};
use crate::types::CONSTANT_TEXT;

/// Concatenating, copying and comparing cost one budget unit for this many bytes.
const BYTES_PER_UNIT: u32 = 256;

impl Machine {
    pub(crate) fn bad_handle<T>(&mut self) -> Step<T> {
        self.trap(Trap::BadHandle)
    }

    #[inline]
    pub(super) fn charge_for(&mut self, bytes: u32) -> Step {
        self.charge(bytes / BYTES_PER_UNIT)
    }

    /// A string's bytes, unless the value is forged.
    #[inline]
    pub(crate) fn text(&self, value: u64) -> Option<&[u8]> {
        self.text_onwards(value)?.get(..unpack_key(value).1 as usize)
    }

    /// The arena or the bundle's text, from where a string begins.
    #[inline]
    pub(super) fn text_onwards(&self, value: u64) -> Option<&[u8]> {
        let (handle, len) = unpack_key(value);
        if handle & CONSTANT_TEXT != 0 {
            return self.constants.get((handle & !CONSTANT_TEXT) as usize..);
        }
        let store = self.heap.objects.get(handle as usize).filter(|store| len <= store.used)?;
        self.heap.arena.bytes().get(store.offset as usize..)
    }

    /// A new string, for which the caller has made room.
    pub(crate) fn store_text(&mut self, text: &[u8]) -> u64 {
        let len = text.len() as u32;
        let handle = self.heap.allocate(len, padded(len), TEXT);
        self.heap.arena.slice_mut(self.heap.offset(handle), len).copy_from_slice(text);
        pack_key(handle, len)
    }

    #[inline(never)]
    pub(crate) fn compare_text(&mut self, a: u64, b: u64) -> Step<core::cmp::Ordering> {
        self.charge_for(unpack_key(a).1.min(unpack_key(b).1))?;
        match (self.text(a), self.text(b)) {
            (Some(a), Some(b)) => Ok(a.cmp(b)),
            _ => self.bad_handle(),
        }
    }

    /// What a store of that element type records: its type only if the collector must look inside.
    fn element_mark(&self, element: u32) -> (u32, u32) {
        let ty = self.bundle.get::<Type>(element);
        (if self.bundle.list(ty.handles).len() == 0 { PLAIN } else { element }, ty.size)
    }

    /// A slice of the `bytes` of elements at `items` on the stack.
    #[inline(never)]
    pub(crate) fn new_slice(&mut self, items: u32, bytes: u32, element: u32) -> Step<u64> {
        let (mark, stride) = self.element_mark(element);
        self.make_room(padded(bytes), 1)?;
        let handle = self.heap.allocate(bytes, padded(bytes), mark);
        self.heap
            .arena
            .slice_mut(self.heap.offset(handle), bytes)
            .copy_from_slice(self.stack.slice(items, bytes));
        Ok(pack_key(handle, bytes.checked_div(stride).unwrap_or(0)))
    }

    /// Gives a slice with the same elements that sees its whole store, which has room for `size` more.
    #[inline(never)]
    pub(crate) fn prepare_append(&mut self, slice: u64, size: u32, element: u32) -> Step<u64> {
        let (handle, len) = unpack_key(slice);
        let seen = len.saturating_mul(size);
        if self.heap.bytes(handle, seen).is_none() {
            return self.bad_handle();
        }
        let object = self.heap.objects.at(handle);
        if object.used == seen && object.capacity != 0 && object.element != TEXT {
            return self.enlarge(handle, seen + size).map(|()| slice);
        }
        self.charge_for(seen)?;
        // Most slices that are begun get a few more elements, but a full arena must not refuse over that.
        let (needed, ample) = (padded(seen + size), padded(seen + 4 * size));
        self.make_room(needed, 1)?;
        let capacity = if self.heap.fits(ample, 1, self.heap.threshold) { ample } else { needed };
        let copy = self.heap.allocate(seen, capacity, self.element_mark(element).0);
        self.heap.arena.copy_within(self.heap.offset(handle), self.heap.offset(copy), seen);
        Ok(pack_key(copy, len))
    }
}
