use bytemuck::{Pod, Zeroable};

use super::{Block, NONE, Table, some};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Link {
    pub next: u32,
    pub previous: u32,
}

/// The links of any number of first-in, first-out lists over the slots of one pool.
///
/// A slot is in at most one of them. Whoever owns a list keeps its head, [`NONE`] when empty. The
/// lists are circular, so the head also gives the tail.
pub struct Lists<'m> {
    pub(crate) links: Table<'m, Link>,
}

impl<'m> Lists<'m> {
    pub fn new(block: &mut Block<'m>, slots: u32) -> Self {
        Self { links: block.table(slots) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn push(&mut self, head: &mut u32, slot: u32) {
        let alone = Link { next: slot, previous: slot };
        if slot >= self.links.count() {
            self.grow(slot);
        }
        if *head == NONE {
            *head = slot;
            *self.links.at_mut(slot) = alone;
        } else {
            let previous = core::mem::replace(&mut self.links.at_mut(*head).previous, slot);
            self.links.at_mut(previous).next = slot;
            *self.links.at_mut(slot) = Link { next: *head, previous };
        }
    }

    #[cold]
    fn grow(&mut self, slot: u32) {
        self.links.reach(slot, Link { next: NONE, previous: NONE });
    }

    #[inline]
    pub fn remove(&mut self, head: &mut u32, slot: u32) {
        let Link { next, previous } = *self.links.at(slot);
        self.links.at_mut(previous).next = next;
        self.links.at_mut(next).previous = previous;
        if *head == slot {
            *head = if next == slot { NONE } else { next };
        }
    }

    #[inline]
    pub fn pop(&mut self, head: &mut u32) -> Option<u32> {
        let first = some(*head)?;
        self.remove(head, first);
        Some(first)
    }

    /// The slot after `slot`, or [`NONE`] at the list's end.
    #[inline]
    pub fn after(&self, head: u32, slot: u32) -> u32 {
        let next = self.links.at(slot).next;
        if next == head { NONE } else { next }
    }

    /// The last slot of a list that is not empty.
    #[inline]
    pub fn last(&self, head: u32) -> u32 {
        self.links.at(head).previous
    }

    pub fn iter(&self, head: u32) -> impl Iterator<Item = u32> + use<'_, 'm> {
        core::iter::successors(some(head), move |&slot| some(self.after(head, slot)))
    }
}
