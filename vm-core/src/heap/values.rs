//! Strings and slices: a handle and the holder's own length.
//!
//! Both grow in place when the holder sees the whole store, and are copied otherwise. For slices
//! that is the language's rule. For strings nobody can tell, and it makes `s = s + x` linear.

use super::{PLAIN, TEXT, padded};
use crate::bundle::{Section, Type};
use crate::isa::{MAX_PARTS, Part};
use crate::machine::{Machine, Step, Trap};
use crate::memory::{pack_key, unpack_key};
use crate::num;
use crate::types::CONSTANT_TEXT;

/// Concatenating, copying and comparing cost one budget unit for this many bytes.
const BYTES_PER_UNIT: u32 = 256;
/// Room for the text of any number.
const NUMBER_ROOM: u32 = 20;

impl Machine {
    pub(crate) fn bad_handle<T>(&mut self) -> Step<T> {
        self.trap(Trap::BadHandle)
    }

    #[inline]
    fn charge_for(&mut self, bytes: u32) -> Step {
        self.charge(bytes / BYTES_PER_UNIT)
    }

    /// A string's bytes, unless the value is forged.
    #[inline]
    pub(crate) fn text(&self, value: u64) -> Option<&[u8]> {
        let (handle, len) = unpack_key(value);
        if handle & CONSTANT_TEXT == 0 {
            self.heap.bytes(handle, len)
        } else {
            self.constant_text(value)
        }
    }

    #[inline]
    fn constant_text(&self, value: u64) -> Option<&'static [u8]> {
        let (handle, len) = unpack_key(value);
        self.bundle
            .section(Section::Text)
            .get((handle & !CONSTANT_TEXT) as usize..)?
            .get(..len as usize)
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

    /// Joins the values at `parts` on the stack.
    #[inline(never)]
    pub(crate) fn concat(&mut self, parts: u32, count: u32, sorts: u32) -> Step<u64> {
        let parts = (0..count.min(MAX_PARTS as u32)).map(|index| {
            let sort = [Part::String, Part::Int, Part::Float, Part::Bool]
                [(sorts >> (2 * index)) as usize % 4];
            (sort, parts + 8 * index)
        });
        let room = parts.clone().fold(0u32, |room, (sort, at)| {
            room.saturating_add(if sort == Part::String {
                unpack_key(self.stack.value(at)).1
            } else {
                NUMBER_ROOM
            })
        });
        let first = parts.clone().next().filter(|&(sort, _)| sort == Part::String);
        let (mut handle, mut len) =
            first.map_or((0, 0), |(_, at)| unpack_key(self.stack.value(at)));
        let whole =
            self.heap.objects.get(handle as usize).filter(|o| o.element == TEXT && o.used == len);
        let in_place = whole.is_some();
        match whole {
            Some(object) if object.capacity >= room => {}
            Some(_) => self.enlarge(handle, room)?,
            None => {
                self.make_room(padded(room), 1)?;
                (handle, len) = (self.heap.allocate(0, padded(room), TEXT), 0);
            }
        }
        let start = self.heap.offset(handle);
        for (sort, at) in parts.skip(in_place.into()) {
            len += self.write_part(sort, self.stack.value(at), start + len)?;
        }
        let object = self.heap.objects.at_mut(handle);
        object.used = len;
        if !in_place {
            object.capacity = padded(len);
            self.heap.top = start + object.capacity;
        }
        self.charge_for(len)?;
        Ok(pack_key(handle, len))
    }

    /// Gives the number of bytes written at `to` in the arena.
    #[inline(always)]
    fn write_part(&mut self, sort: Part, value: u64, to: u32) -> Step<u32> {
        let (mut digits, float);
        let (handle, len) = unpack_key(value);
        let bytes = match sort {
            Part::String if handle & CONSTANT_TEXT != 0 => self.constant_text(value),
            Part::String if self.heap.bytes(handle, len).is_some() => {
                self.heap.arena.copy_within(self.heap.offset(handle), to, len);
                return Ok(len);
            }
            Part::String => None,
            Part::Int => {
                digits = num::IntBuffer::new();
                Some(digits.format(value as i64).as_bytes())
            }
            Part::Float => {
                float = num::float_text(f32::from_bits(value as u32));
                Some(float.as_bytes())
            }
            Part::Bool => Some(num::bool_text(value as u32 != 0).as_bytes()),
        };
        let Some(bytes) = bytes else { return self.bad_handle() };
        self.heap.arena.slice_mut(to, bytes.len() as u32).copy_from_slice(bytes);
        Ok(bytes.len() as u32)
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
