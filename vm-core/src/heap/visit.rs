//! A walk over slice stores that knows their types, for reloading and hashing.
//!
//! Like the collector it queues objects through their own records, so deep or cyclic data needs no
//! stack. Nothing may allocate or collect until [`Heap::end_visit`].

use super::{Heap, PLAIN, TEXT, UNMARKED};
use crate::bundle::{Bundle, NONE, Type};
use crate::machine::Machine;

impl Machine {
    /// Begins a walk, and keeps it out of fields and frames, which a forged slice could name.
    pub(crate) fn visit_roots(&mut self) {
        let frames = self.sched.slots.iter().map(|coroutine| coroutine.object);
        for handle in self.instances.slots.iter().map(|slot| slot.object).chain(frames) {
            if handle != 0 {
                let object = self.heap.objects.at_mut(handle);
                (object.link, object.element) = (0, PLAIN);
            }
        }
    }
}

impl Heap {
    /// Queues a store of elements of that type, unless it has been met. False if it is no store.
    pub fn visit(&mut self, handle: u32, element: u32) -> bool {
        let store = self.objects.get_mut(handle as usize);
        let Some(store) = store.filter(|o| o.position != NONE && o.element != TEXT) else {
            return false;
        };
        if store.link == UNMARKED && element < TEXT {
            (store.link, store.element) = (core::mem::replace(&mut self.gray, handle), element);
        }
        store.link != UNMARKED && store.element != PLAIN
    }

    pub fn is_visited(&self, handle: u32) -> bool {
        self.objects.get(handle as usize).is_some_and(|o| o.position != NONE && o.link != UNMARKED)
    }

    /// Takes a store off the queue.
    pub fn next_visited(&mut self) -> Option<u32> {
        let handle = Some(self.gray).filter(|&handle| handle != 0)?;
        self.gray = self.objects.at(handle).link;
        Some(handle)
    }

    /// Clears the marks, and the `position`s that a walk may use as it likes. The stores that it met
    /// have `bundle`'s types.
    pub fn end_visit(&mut self, bundle: &Bundle<'_>) {
        self.gray = 0;
        // An object's stale items come before its real one.
        for (position, &handle) in self.order.iter().enumerate() {
            let object = self.objects.at_mut(handle);
            object.position = position as u32;
            let met = core::mem::replace(&mut object.link, UNMARKED) != UNMARKED;
            if met
                && object.element != PLAIN
                && bundle.list(bundle.get::<Type>(object.element).handles).len() == 0
            {
                object.element = PLAIN;
            }
        }
    }

    /// Makes the `used` bytes at the top of the arena an object's contents.
    pub fn move_to_top(&mut self, handle: u32, used: u32) {
        if self.order.is_full() {
            let (objects, mut seen, mut kept) = (&mut self.objects, 0, 0);
            self.order.retain(|&mut handle| {
                let object = objects.at_mut(handle);
                let real = object.position == seen;
                if real {
                    (object.position, kept) = (kept, kept + 1);
                }
                seen += 1;
                real
            });
        }
        self.objects.at_mut(handle).used = used;
        self.place_on_top(handle, super::padded(used));
    }
}
