//! Concatenation, in one pass that writes straight into the arena.
//!
//! It starts writing without knowing the length. Only if the room runs out does it measure, make room,
//! and start again.
#![allow(unsafe_code)]

use super::{TEXT, padded};
use crate::isa::{MAX_PARTS, Part};
use crate::machine::{Machine, Step};
use crate::memory::{pack_key, unpack_key};
use crate::num;

/// A part up to this long is moved as this many bytes, where both ends have them: no call, and no branch
/// on its length.
const CHUNK: usize = 32;

/// The values at `at` on the stack, and their sorts as `Concat` gives them.
#[derive(Clone, Copy)]
struct Parts {
    at: u32,
    count: u32,
    sorts: u32,
}

impl Iterator for Parts {
    type Item = (Part, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<(Part, u32)> {
        let sort = match self.sorts % 4 {
            0 => Part::String,
            1 => Part::Int,
            2 => Part::Float,
            _ => Part::Bool,
        };
        let at = self.at;
        *self = Self { count: self.count.checked_sub(1)?, at: at + 8, sorts: self.sorts >> 2 };
        Some((sort, at))
    }
}

impl Machine {
    /// Joins the `count` values at `at` on the stack.
    #[inline(never)]
    pub(crate) fn concat(&mut self, at: u32, count: u32, sorts: u32) -> Step<u64> {
        self.concat_inline(at, count, sorts)
    }

    /// Native code has a copy for each list of sorts.
    #[inline(always)]
    pub(crate) fn concat_inline(&mut self, at: u32, count: u32, sorts: u32) -> Step<u64> {
        let all = Parts { at, count: count.min(MAX_PARTS as u32), sorts };
        let (mut rest, heap) = (all, &self.heap);
        let first = rest.next().filter(|&(sort, _)| sort == Part::String);
        let (mut handle, mut kept) =
            first.map_or((0, 0), |(_, at)| unpack_key(self.stack.value(at)));
        // The first part's own store is extended, if that part is all of it.
        if !heap
            .objects
            .get(handle as usize)
            .is_some_and(|store| store.element == TEXT && store.used == kept)
        {
            (handle, kept, rest) = (0, 0, all);
        }
        let mut ceiling = if handle != 0 || heap.has_objects(1) { heap.threshold } else { 0 };
        let (start, len) = loop {
            let (store, top) = (self.heap.objects.at(handle), self.heap.top);
            let (start, own_end) = if handle == 0 {
                (top, top)
            } else {
                (store.offset, store.offset + store.capacity)
            };
            let end = if own_end == top { own_end.max(ceiling & !7) } else { own_end };
            match self.write_parts(rest, start + kept, end).filter(|_| end > start) {
                Some(written) => break (start, written - start),
                None => self.make_room_for_parts(all, handle)?,
            }
            ceiling = self.heap.limit;
        };
        if handle == 0 {
            handle = self.heap.allocate(len, padded(len), TEXT);
        } else {
            let store = self.heap.objects.at_mut(handle);
            (store.used, store.capacity) = (len, store.capacity.max(padded(len)));
            self.heap.top = self.heap.top.max(start + store.capacity);
        }
        self.charge_for(len)?;
        Ok(pack_key(handle, len))
    }

    /// After this, they fit: in the store `handle`, or in a new one if that is 0.
    #[cold]
    #[inline(never)]
    fn make_room_for_parts(&mut self, parts: Parts, handle: u32) -> Step {
        let mut room = 0u32;
        for (sort, at) in parts {
            // Exact, or whether a string fits would depend on when a collection ran.
            let value = self.stack.value(at);
            let text = match sort {
                Part::String => self.text(value).map(<[u8]>::len),
                Part::Int => Some(num::IntBuffer::new().format(value as i64).len()),
                Part::Float => Some(num::float_text(f32::from_bits(value as u32)).len()),
                _ => Some(num::bool_text(value as u32 != 0).len()),
            };
            let Some(len) = text else { return self.bad_handle() };
            room = room.saturating_add(len as u32);
        }
        if handle == 0 { self.make_room(padded(room), 1) } else { self.enlarge(handle, room) }
    }

    /// Writes from `to` in the arena, and may garble anything up to `end`. Gives where the text ends;
    /// `None` if it does not fit, or a part is forged.
    #[inline(always)]
    fn write_parts(&mut self, parts: Parts, mut to: u32, end: u32) -> Option<u32> {
        for (sort, at) in parts {
            let (value, room) = (self.stack.value(at), end.checked_sub(to)? as usize);
            let (mut digits, float);
            // The part's bytes, and whatever can be read after them.
            let (source, len) = match sort {
                Part::String => (self.text_onwards(value)?, unpack_key(value).1 as usize),
                _ => {
                    let text = match sort {
                        Part::Int => {
                            digits = num::IntBuffer::new();
                            digits.format(value as i64)
                        }
                        Part::Float => {
                            float = num::float_text(f32::from_bits(value as u32));
                            &float
                        }
                        _ => num::bool_text(value as u32 != 0),
                    };
                    (text.as_bytes(), text.len())
                }
            };
            let (from, most, target) =
                (source.as_ptr(), room.min(source.len()), self.heap.arena.pointer(to));
            // SAFETY: `source` has `most` bytes, and so has the arena from `to`, as `end` is within its limit.
            unsafe {
                if cfg!(not(target_os = "none")) && len <= CHUNK && CHUNK <= most {
                    from.copy_to(target, CHUNK);
                } else if len <= most {
                    from.copy_to(target, len);
                } else {
                    return None;
                }
            }
            to += len as u32;
        }
        Some(to)
    }
}
