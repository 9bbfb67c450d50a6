//! Mark and compact. Marking queues objects through their own records, so it needs no stack.

use super::{FREE, Heap, Object, PLAIN, TEXT, UNMARKED, padded};
use crate::bundle::{Bundle, NONE, Roots, Script, Type};
use crate::machine::{Machine, Step};
use crate::memory::unpack_key;
use crate::types::SELF_FIELD;

/// A heap is crowded when its free room is less than its live data divided by this.
const CROWDED: u32 = 16;

impl Heap {
    /// Marks the object of a string or slice value. Anything else that forged code gives is harmless.
    #[inline]
    fn mark(&mut self, value: u64) {
        let (handle, len) = unpack_key(value);
        let Some(object) = self.objects.get_mut(handle as usize).filter(|o| o.position != NONE)
        else {
            return;
        };
        if object.element == TEXT {
            let longest = if object.link == UNMARKED { 0 } else { object.link };
            object.link = longest.max(len).min(object.used);
        } else if object.link == UNMARKED {
            let has_handles = object.element != PLAIN;
            object.link = if has_handles { core::mem::replace(&mut self.gray, handle) } else { 0 };
        }
    }

    /// Marks an object, and the handles at `offsets` in it.
    fn mark_record(&mut self, handle: u32, offsets: impl Iterator<Item = u32>) {
        self.mark(handle.into());
        let start = self.offset(handle);
        offsets.for_each(|offset| self.mark(self.arena.value(start + offset)));
    }

    fn scan(&mut self, bundle: &Bundle<'_>) {
        while self.gray != 0 {
            let Object { offset, used, element, link, .. } = *self.objects.at(self.gray);
            self.gray = link;
            let element = bundle.get::<Type>(element);
            for inner in bundle.list(element.handles) {
                for at in (offset + inner..offset + used).step_by(element.size.max(8) as usize) {
                    self.mark(self.arena.value(at));
                }
            }
        }
    }

    /// Frees what is unmarked and slides the rest down. `tight` also takes back room to grow.
    fn compact(&mut self, tight: bool) {
        let (mut top, mut kept) = (0, 0);
        // Neighbours that stay neighbours move together.
        let (mut run_from, mut run_to) = (0, 0);
        for position in 0..self.order.count() {
            let handle = *self.order.at(position);
            let object = self.objects.at_mut(handle);
            if object.position != position {
                continue;
            }
            if object.link == UNMARKED {
                *object = Object { link: self.free, ..FREE };
                self.free = handle;
                self.free_count += 1;
                continue;
            }
            if object.element == TEXT {
                object.used = object.link;
            }
            if tight || object.element == TEXT {
                object.capacity = padded(object.used);
            }
            if object.offset - run_from != top - run_to {
                self.arena.copy_within(
                    run_from,
                    run_to,
                    if run_from == run_to { 0 } else { top - run_to },
                );
                (run_from, run_to) = (object.offset, top);
            }
            (object.offset, object.position, object.link) = (top, kept, UNMARKED);
            *self.order.at_mut(kept) = handle;
            top += object.capacity;
            kept += 1;
        }
        self.arena.copy_within(run_from, run_to, if run_from == run_to { 0 } else { top - run_to });
        self.order.set_count(kept);
        self.peak = self.peak.max(self.top);
        #[cfg(feature = "observe")]
        {
            self.reclaimed += u64::from(self.top - top);
        }
        self.top = top;
        self.collections += 1;
    }
}

impl Machine {
    /// Makes room for `count` new objects of `bytes` in all, padding included. Until then, allocating
    /// collects nothing. Whatever must survive has to be reachable from a root.
    #[inline]
    pub(crate) fn make_room(&mut self, bytes: u32, count: u32) -> Step {
        if self.heap.fits(bytes, count, self.heap.threshold) {
            Ok(())
        } else {
            self.collect_for(bytes, count)
        }
    }

    #[cold]
    fn collect_for(&mut self, bytes: u32, count: u32) -> Step {
        for tight in [false, true] {
            self.collect(tight);
            if self.heap.fits(bytes, count, self.heap.limit) {
                return self.charge_if_crowded();
            }
        }
        self.exhausted(if self.heap.has_objects(count) { "heap" } else { "objects" })
    }

    /// After a collection. One that leaves little room is soon followed by another, so a leak would slow a
    /// call almost to a stop before it filled the heap. Such collections count toward the outer call's total.
    fn charge_if_crowded(&mut self) -> Step {
        let heap = &self.heap;
        let objects = heap.order.count();
        let capacity = match heap.fits(heap.top / CROWDED, objects / CROWDED, heap.limit) {
            _ if self.is_idle() => return Ok(()),
            true => return Ok(()),
            false if heap.has_objects(objects / CROWDED) => "heap",
            false => "objects",
        };
        // A unit for each byte that it went through. A few always pass, and some of the total is left for handlers.
        let bytes = i64::from(heap.top) + i64::from(objects) * size_of::<Object>() as i64;
        let cost = bytes.min(self.total_budget / 8);
        if self.total_left < 2 * cost {
            return self.exhausted(capacity);
        }
        self.total_left -= cost;
        Ok(())
    }

    /// Gives a reachable object room for `needed` bytes, and if possible for as many again.
    #[inline(never)]
    pub(crate) fn enlarge(&mut self, handle: u32, needed: u32) -> Step {
        let ample = padded(needed.saturating_mul(2));
        if self.heap.enlarge_on_top(handle, ample, self.heap.threshold) {
            return Ok(());
        }
        for tight in [false, true] {
            self.collect(tight);
            if self.heap.objects.at(handle).position == NONE {
                return self.bad_handle();
            }
            self.charge_if_crowded()?;
            if self.heap.enlarge_on_top(handle, ample, self.heap.limit) {
                return Ok(());
            }
            let missing = padded(needed).saturating_sub(self.heap.objects.at(handle).capacity);
            if let Some(spare) = (self.heap.limit - self.heap.top).checked_sub(missing) {
                // Leaving half for others keeps two growing slices from robbing each other in turn.
                self.move_objects(&|heap| {
                    heap.enlarge_in_place(handle, missing + ((spare / 2) & !7))
                });
                return Ok(());
            }
        }
        self.exhausted("heap")
    }

    pub(crate) fn collect(&mut self, tight: bool) {
        self.mark_roots();
        self.heap.scan(&self.bundle);
        self.move_objects(&|heap| heap.compact(tight));
        self.pace();
    }

    /// Lets as much garbage gather as there is live data, so collecting costs the same for each byte.
    pub(crate) fn pace(&mut self) {
        let (live, least) = (self.heap.top, self.settings.min_garbage);
        let next = if least == 0 { 0 } else { live.saturating_add(live.max(least)) };
        self.heap.threshold = next.min(self.heap.limit);
    }

    fn mark_roots(&mut self) {
        let bundle = self.bundle;
        let live_at = |end| {
            let roots = bundle.get::<Roots>(bundle.search::<Roots>(end).unwrap_or(NONE));
            bundle.list(if roots.end == end { roots.registers } else { 0 })
        };
        let mut walk = self.walk();
        while let Some((end, frame)) = walk.next(self) {
            live_at(end).for_each(|register| self.heap.mark(self.stack.value(frame + register)));
        }
        let (mut script, mut handles) = (NONE, bundle.list(0));
        for instance in self.instances.slots.iter().filter(|instance| instance.object != 0) {
            if instance.script != script {
                script = instance.script;
                handles =
                    bundle.list(bundle.get::<Type>(bundle.get::<Script>(script).fields).handles);
            }
            self.heap.mark_record(instance.object, handles.clone());
        }
        let (mut resume, mut handles) = (NONE, bundle.list(0));
        for coroutine in self.sched.slots.iter_mut() {
            if coroutine.is_asleep() {
                if coroutine.resume != resume {
                    resume = coroutine.resume;
                    handles = live_at(resume);
                }
                self.heap.mark_record(coroutine.object, handles.clone());
            } else {
                (coroutine.object, coroutine.room) = (0, 0);
            }
        }
    }

    /// Runs `shuffle`, then mends every address that was worked out from a handle.
    pub(crate) fn move_objects(&mut self, shuffle: &dyn Fn(&mut Heap)) {
        // Meanwhile, each pointer to an instance's fields holds the instance's slot instead.
        let arena = &self.heap.arena;
        self.calls.for_each_this(&mut self.regs.this, &mut |this| {
            let slot = arena.value(arena.offset(this) + SELF_FIELD as u32) as u32;
            core::ptr::without_provenance_mut(slot as usize)
        });
        shuffle(&mut self.heap);
        for (live, instance) in self.instances.live.iter_mut().zip(self.instances.slots.iter()) {
            live.fields = self.heap.offset(instance.object);
        }
        for coroutine in self.sched.slots.iter_mut() {
            coroutine.frame = self.heap.offset(coroutine.object);
        }
        let (arena, live) = (&self.heap.arena, &self.instances.live);
        self.calls.for_each_this(&mut self.regs.this, &mut |slot| {
            arena.pointer(live.get(slot.addr()).map_or(0, |live| live.fields))
        });
    }
}
