//! Checks of linked containers whose contents came from outside. None of them trusts an index.

use crate::memory::{KeyIndex, Lists, NONE};

impl Lists<'_> {
    /// The length of the list at `head`, if it is a whole ring of slots that are all `member`s.
    pub fn checked_len(&self, head: u32, member: &dyn Fn(u32) -> bool) -> Option<u32> {
        if head == NONE {
            return Some(0);
        }
        let mut slot = head;
        for len in 1..=self.links.count() {
            let next = self.links.get(slot as usize)?.next;
            if !member(slot) || self.links.get(next as usize)?.previous != slot {
                return None;
            }
            if next == head {
                return Some(len);
            }
            slot = next;
        }
        None
    }

    /// Whether the lists at `heads` are whole and hold exactly the slots below `slots` that have an
    /// `owner`, each in the list of that index.
    pub fn holds_exactly(
        &self,
        heads: &mut dyn Iterator<Item = u32>,
        slots: u32,
        owner: &dyn Fn(u32) -> Option<u32>,
    ) -> bool {
        let listed = heads.enumerate().try_fold(0, |sum, (index, head)| {
            let member = |slot| slot < slots && owner(slot) == Some(index as u32);
            Some(sum + self.checked_len(head, &member)? as usize)
        });
        listed == Some((0..slots).filter_map(owner).count())
    }
}

impl KeyIndex<'_> {
    /// Whether the index is whole and holds exactly the `member`s among the slots below `slots`.
    pub fn holds_exactly(&self, slots: u32, member: &dyn Fn(u32) -> bool) -> bool {
        let bucket = |slot: u32| {
            member(slot).then(|| self.keys.get(slot as usize).map_or(NONE, |&key| self.bucket(key)))
        };
        self.buckets.count().is_power_of_two()
            && self.chains.holds_exactly(&mut self.buckets.iter().copied(), slots, &bucket)
    }
}

/// Whether the chain from `head` holds exactly the free slots below `slots`. `next` gives the link of
/// a slot that is free, and `None` for one in use.
pub fn is_free_list(mut head: u32, slots: u32, next: &dyn Fn(u32) -> Option<u32>) -> bool {
    // A chain that ends has visited no slot twice.
    for _ in (0..slots).filter_map(next) {
        let Some(link) = (head < slots).then(|| next(head)).flatten() else { return false };
        head = link;
    }
    head == NONE
}
