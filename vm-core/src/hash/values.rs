//! Hashing a typed value, and the slices that it reaches, on a bounded native stack.

use super::Walk;
use crate::Refusal;
use crate::bundle::{Bundle, Member, Type, partition_point};
use crate::effort::Effort;
use crate::memory::unpack_key;
use crate::types::TypeKind;

/// The offsets and types of the values inside one of type `root` that are not structs.
///
/// Each is found by going down from the root again, which needs no stack. They end early if `effort` does.
fn leaves<'a>(
    bundle: Bundle<'a>,
    root: Type,
    effort: &'a Effort,
) -> impl Iterator<Item = (u32, Type)> + use<'a> {
    let mut done = 0;
    core::iter::from_fn(move || {
        let (mut start, mut ty) = (0, root);
        while done < root.size && effort.allows(0) {
            if ty.kind() != TypeKind::Struct {
                done = (start + ty.size).max(done + 4);
                return Some((start, ty));
            }
            let member = |index| bundle.get::<Member>(ty.first.saturating_add(index));
            let end = |member: Member| start + member.offset + bundle.get::<Type>(member.ty).size;
            let count = ty.count.min(bundle.count::<Member>().saturating_sub(ty.first));
            let index = partition_point(count, &|index| end(member(index)) <= done);
            if index < count {
                let member = member(index);
                (start, ty) = (start + member.offset, bundle.get(member.ty));
            } else {
                done = (start + ty.size).max(done + 4);
                (start, ty) = (0, root);
            }
        }
        None
    })
}

impl Walk<'_, '_> {
    /// Hashes the value at `at` in the arena, then the stores that it is the first to reach.
    pub(super) fn value(&mut self, ty: u32, at: u32) -> Result<(), Refusal> {
        let bundle = self.machine.bundle;
        self.values(bundle.get(ty), at, 1)?;
        while let Some(handle) = self.machine.heap.next_visited() {
            let store = *self.machine.heap.objects.at(handle);
            let element = bundle.get::<Type>(store.element);
            let count = store.used.checked_div(element.size).unwrap_or(0);
            self.digest.words(&[count]);
            self.values(element, store.offset, count)?;
        }
        Ok(())
    }

    /// Field by field across all the values, so that each field is looked up once.
    fn values(&mut self, ty: Type, start: u32, count: u32) -> Result<(), Refusal> {
        for (offset, leaf) in leaves(self.machine.bundle, ty, self.effort) {
            self.effort.spend(0, count)?;
            (0..count).try_for_each(|index| self.leaf(&leaf, start + index * ty.size + offset))?;
        }
        self.effort.check()
    }

    fn leaf(&mut self, ty: &Type, at: u32) -> Result<(), Refusal> {
        let machine = &*self.machine;
        let value = machine.heap.arena.value(at);
        let (slot, generation) = unpack_key(value);
        // Of a reference that is dead, only whether it is nil can still be seen.
        let reference = |alive: Option<u32>| {
            [alive.map_or(0, |_| 2) | u32::from(value != 0), alive.unwrap_or(0)]
        };
        match ty.kind() {
            TypeKind::String => {
                let text = machine.text(value).unwrap_or_default();
                self.effort.spend(text.len(), 1)?;
                self.digest.bytes(text);
            }
            TypeKind::Slice => self.slice(slot, generation, ty.first),
            TypeKind::Script => {
                self.digest.words(&reference(machine.instances.present(value).map(|_| generation)));
            }
            TypeKind::Coroutine => self.digest.words(&reference(machine.sched.running(value))),
            TypeKind::Connection => self.digest.words(&reference(machine.signals.connected(value))),
            kind => self.digest.plain(kind, machine.heap.arena.slice(at, ty.size)),
        }
        Ok(())
    }

    /// Stores are numbered as they are met, so the hash tells a shared one from two that are equal.
    fn slice(&mut self, handle: u32, len: u32, element: u32) {
        let heap = &mut self.machine.heap;
        let known = heap.is_visited(handle);
        let mut number = 0;
        if len != 0 && heap.visit(handle, element) {
            let position = &mut heap.objects.at_mut(handle).position;
            if !known {
                self.stores += 1;
                *position = self.stores;
            }
            number = *position;
        }
        self.digest.words(&[len, number]);
    }
}
